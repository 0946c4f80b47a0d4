"""Write the table of how common words are in everyday language. Needs `pip install wordfreq`.

python -m training.everyday_words

Run it again whenever a word is turned into a term in another way.
"""

import math
import zlib
from collections import Counter

import numpy as np
from wordfreq import get_frequency_dict

from bd_related.text.everyday import EVERYDAY_FILE, ROW, UNCOMMON
from bd_related.text.tokens import spelled_terms

LANGUAGES = ("de", "es", "fr", "it", "ja", "ko", "nl", "pl", "pt", "ru", "sv", "tr", "uk", "zh")
STEMMED_OR_UNINFLECTED = ("ru", "zh")
# On the Zipf scale. Elsewhere a word's uses are spread over about three forms, which are not joined into one term.
INFLECTED, KNOWN_IN_ENGLISH, FUNCTION_WORD = 0.5, 3.7, 6.5


def zipf_by_term(language: str) -> dict[bytes, float]:
    shares: Counter[bytes] = Counter()
    for word, share in get_frequency_dict(language, "small").items():
        if word.isalpha() and len(terms := spelled_terms(word)) == 1:
            shares[terms[0][0]] += share
    return {term: math.log10(share) + 9 for term, share in shares.items()}


def main() -> None:
    english = zipf_by_term("en")
    zipfs = dict(english)
    for language in LANGUAGES:
        for term, zipf in zipf_by_term(language).items():
            # Technical words are English in every language, so English has the say on all but the smallest words.
            if english.get(term, 0) < KNOWN_IN_ENGLISH or zipf > FUNCTION_WORD:
                zipfs[term] = max(zipfs.get(term, 0), zipf + INFLECTED * (language not in STEMMED_OR_UNINFLECTED))
    rows = sorted((zlib.crc32(term), round(10 * zipf)) for term, zipf in zipfs.items() if zipf > UNCOMMON + 0.25)
    np.array(rows, ROW).tofile(EVERYDAY_FILE)
    print(f"{len(rows):,} terms")


if __name__ == "__main__":
    main()

"""A cache is built again only when its format number differs, so its contents must not change without it."""

import hashlib
from dataclasses import replace

from factory import ROOT, example_records, ticket

from bd_related.index.snapshot_file import FORMAT

DIGESTS = {19: "27b6489d0472545a"}
ODD = ticket("velo-z1", "缓存 Größe C++", "```\nx = 1\n```\n## Open\n- api_key=hunter2abc in src/a_b.py", reason="Done")


def test_the_index_does_not_change_without_its_format_number(project):
    [segment] = project.write(*example_records(), ODD).open().view()[0].snapshot.compacted().segments
    statements = segment.statements.copy()
    statements["binding"] = 0  # whose rounding may differ between processors; the weights stand for it
    contents = [table.tobytes() for table in vars(replace(segment, statements=statements)).values()]
    contents.append((ROOT / "src/bd_related/judge/roles.npy").read_bytes())
    digest = hashlib.sha256(b"".join(contents)).hexdigest()[:16]
    assert DIGESTS.get(FORMAT) == digest, "raise FORMAT in index/snapshot_file.py, and give the new number this digest"

"""Where documents come from: exports, a live bd and Markdown files. Raw JSON stops here."""

"""Users' text made safe for Plotly, and numbers and names as a reader expects them."""

from collections.abc import Sequence

# Plotly reads tags and entities in any label, %{...} in templates, and $...$ as TeX.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "{": "&#123;", "$": "&#36;"})

_NAMES = {
    "all": "All columns",
    "chance": "Chance",
    "constant": "–",
    "chi2": "Chi-squared selection",
    "corr": "Correlation selection",
    "isomap": "Isomap",
    "knn": "k-NN",
    "kpca": "Kernel PCA",
    "lda": "LDA",
    "ols": "least squares",
    "pca": "PCA",
    "svd": "Truncated SVD",
    "svm": "SVM",
    "tsne": "t-SNE",
}


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters. Long names often differ at the end, so it stays."""
    line = " ".join(text.split())
    if len(line) <= width:
        return line
    tail = width // 3
    return f"{line[: width - tail - 1]}…{line[-tail:]}"


def literal(text: str, width: int = 60) -> str:
    """A label that Plotly shows as it is, shortened to `width` characters."""
    return shorten(text, width).translate(_ENTITIES)


def literals(texts: Sequence[str], width: int = 60) -> list[str]:
    return [literal(text, width) for text in texts]


def proper_name(code: str) -> str:
    """A method's or a model's name in prose."""
    return _NAMES.get(code, code)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def percent(share: float, decimals: int = 0) -> str:
    """A share as a percentage, with a further decimal rather than a false 0% or 100%."""
    if 0.9995 <= share < 1 - 1e-9:
        return ">99.9%"
    if 1e-9 < share < 0.0005:
        return "<0.1%"
    misleads = 1e-9 < share < 1 - 1e-9 and round(100 * share) in (0, 100)
    return f"{share:.{1 if misleads else decimals}%}"


def number(value: float, digits: int = 4) -> str:
    """So many significant digits, or the whole part of a larger number."""
    text = f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value:.{digits}g}"
    return text.replace("-", "−")

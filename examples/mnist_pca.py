"""How much of the MNIST digits' variance PCA keeps (Dabas)."""

import numpy as np
from common import SEED, Study, mnist, mnist_folder
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import lowdim

DIMENSIONS = 200
# Each scaling asks a different question, so none stands in for another.
SCALINGS = {
    "standard": ("Standardised", StandardScaler()),
    "minmax": ("Min-max", MinMaxScaler()),
    "none": ("Centred only", StandardScaler(with_std=False)),
}


def variance_kept(scaler, fitted_rows, scored_rows):
    """The share of `scored_rows`' variance in the first 1, 2, … components of `fitted_rows`."""
    pca = lowdim.PCA().fit(scaler.fit_transform(fitted_rows))
    scored = scaler.transform(scored_rows)
    return np.cumsum((pca.transform(scored) ** 2).sum(axis=0)) / ((scored - pca.mean_) ** 2).sum()


def needed_for(share, kept):
    return int(np.searchsorted(kept, share)) + 1


def run(images, digits):
    study = Study("mnist-pca")
    study.add("Rows", published="up to 42,000", ours=len(digits), honest=len(digits))
    pixels = images.reshape(len(images), -1).astype(np.float64)
    train, test = train_test_split(pixels, test_size=0.2, random_state=SEED)

    for scale, (name, scaler) in SCALINGS.items():
        ours, honest = variance_kept(scaler, pixels, pixels), variance_kept(scaler, train, test)
        study.add(
            f"{name}: kept at {DIMENSIONS}",
            published="almost 0.90" if scale == "standard" else None,
            ours=ours[DIMENSIONS - 1],
            honest=honest[DIMENSIONS - 1],
        )
        for share in (0.9, 0.95):
            label = f"{name}: needed for {share:.0%}"
            study.add(label, ours=needed_for(share, ours), honest=needed_for(share, honest))
        result = lowdim.reduce(images, labels=digits, k=DIMENSIONS, scale=scale)
        study.figures[f"map-{scale}"] = lowdim.plot.embedding(result, dimensions=2)
        study.figures[f"variance-{scale}"] = lowdim.plot.variance_kept(result)

    for rows in (size for size in (15_000, 42_000) if size < len(pixels)):
        kept = variance_kept(StandardScaler(), pixels[:rows], pixels[:rows])
        study.add(f"Standardised, first {rows:,}: kept", ours=kept[DIMENSIONS - 1])
    study.remarks = [
        "The honest figures are for a fifth of the rows, held out from the scaling and the PCA. "
        "Standardising magnifies rarely inked pixels, which new rows ink differently."
    ]
    return study


if __name__ == "__main__":
    run(*mnist(mnist_folder(__doc__))).show()

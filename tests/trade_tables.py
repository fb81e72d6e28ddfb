"""Spectra and surveys whose truth is known."""

import numpy as np
import polars as pl


def mixtures(rows=60, seed=0, *, channels=120, widths=(4, 12), noisy=(), related=True):
    """Spectra of four compounds, with scatter. `y` is the first one's amount, or else unrelated.

    Every seed draws from the same population. The channels are named 1000, 1002, …
    """
    fixed, random = np.random.default_rng(1), np.random.default_rng([seed, 2])
    centres, spreads = fixed.uniform(0, channels, (4, 3, 1)), fixed.uniform(*widths, (4, 3, 1))
    pure = np.exp(-0.5 * ((np.arange(channels) - centres) / spreads) ** 2).sum(axis=1)
    amounts = random.uniform(0.5, 1.5, (rows, 5))
    X = 0.3 * amounts[:, :4] @ pure + 2 * np.sin(np.linspace(0.3, 2.5, channels))
    X = X * random.lognormal(0, 0.1, (rows, 1)) + random.normal(0, 0.1, (rows, 1))
    X += random.normal(0, 0.002, X.shape)
    X[:, list(noisy)] += random.normal(0, 2, (rows, len(noisy)))
    y = amounts[:, 0 if related else 4] + random.normal(0, 0.1, rows)
    return pl.DataFrame(X, [str(1000 + 2 * at) for at in range(channels)]).with_columns(y=y)


def answers(rows=400, seed=0, *, traits=3, correlation=0.0):
    """Ratings from 1 to 5 of six items for each trait in turn. Every third item is reversed."""
    random = np.random.default_rng(seed)
    covariance = np.full((traits, traits), correlation) + (1 - correlation) * np.eye(traits)
    held = random.multivariate_normal(np.zeros(traits), covariance, rows).repeat(6, axis=1)
    felt = 0.8 * held * np.resize([1, 1, -1], 6 * traits) + 0.6 * random.normal(size=held.shape)
    return pl.DataFrame((3 + felt).round().clip(1, 5), [f"Q{at + 1}" for at in range(6 * traits)])


def customers(rows=300, seed=0, *, related=True):
    """Two amounts and three categories, most of which follow age if they are `related`."""
    random = np.random.default_rng(seed)
    age = random.normal(size=rows)

    def follower():
        return related * age + random.normal(size=rows)

    return pl.DataFrame(
        {
            "age": 40 + 10 * age,
            "income": 1000 * np.exp(follower() / 3),
            "home": np.array(["parents", "rent", "own"])[np.digitize(follower(), [-1, 0.3])],
            "married": np.where(follower() > 0, "yes", "no"),
            "region": random.choice(list("NESW"), rows, p=[0.5, 0.3, 0.15, 0.05]),
        }
    )

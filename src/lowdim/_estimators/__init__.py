"""The scikit-learn contract, one file per method."""

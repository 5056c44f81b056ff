"""Train-and-test splits with flipped labels, shared by the accuracy tests and the benchmark."""

import numpy as np
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from ransac_explorer.classify.evaluation import balanced_accuracy, confusion
from ransac_explorer.datasets import flip_labels


def bundled():
    return {
        name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in ("iris", "wine", "breast_cancer")
    }


def vertebral(folder, n_classes):
    cells = np.loadtxt(folder / "classes" / f"column_{n_classes}C.dat", dtype=str)
    return cells[:, :-1].astype(float), np.unique(cells[:, -1], return_inverse=True)[1]


def accuracy(model, X, y):
    """Balanced, for labels that count from 0."""
    y = np.asarray(y, np.intp)
    return balanced_accuracy(confusion(y, model.predict(X), y.max() + 1))


def balanced_error(make, X, y, flipped, splits):
    """The mean over stratified 70/30 splits. Only training labels are flipped."""
    errors = []
    for seed in range(1000, 1000 + splits):
        train, test, labels, truth = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
        scaler = StandardScaler().fit(train)
        model = make().fit(scaler.transform(train), flip_labels(labels, flipped, seed=seed))
        errors.append(1 - accuracy(model, scaler.transform(test), truth))
    return float(np.mean(errors))

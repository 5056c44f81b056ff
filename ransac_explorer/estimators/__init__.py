"""The scikit-learn estimators, which wrap the engine and hold no algorithm."""

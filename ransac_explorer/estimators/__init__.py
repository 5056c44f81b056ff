"""The scikit-learn faces, with no algorithm in them."""

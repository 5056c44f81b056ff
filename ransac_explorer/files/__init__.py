"""The two modules that scripts exported by version 0.1.0 import. Nothing else may use this package."""

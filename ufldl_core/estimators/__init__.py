"""The models as scikit-learn transformers, for plain matrices (n_samples, n_features) or images.

They never guess a layout, and every parameter is in the data's own units.
"""

from ufldl_core.estimators.coding import NMF, DictionaryLearning
from ufldl_core.estimators.linear import ICA, Whitening
from ufldl_core.estimators.pooling import PooledFeatures

__all__ = ["ICA", "NMF", "DictionaryLearning", "PooledFeatures", "Whitening"]

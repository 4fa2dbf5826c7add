"""t-SNE of the digits beside scikit-learn's. They agree if ours keeps neighbours as well."""

from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE, trustworthiness

from lava_rsnn.analysis import tsne

from .harness import Comparison, measure


def comparisons(quick):
    for n in (300,) if quick else (500, 1797):
        distances = squareform(pdist(load_digits().data[:n]))
        ours = measure(tsne, distances, warm_up=True)
        peer = TSNE(metric="precomputed", init="random", random_state=0)
        theirs = measure(peer.fit_transform, distances)
        trust = [trustworthiness(distances, m.result, metric="precomputed") for m in (ours, theirs)]
        agree = trust[0] > trust[1] - 0.005
        yield Comparison(f"t-SNE, N = {n:,}", ours, "scikit-learn", theirs, agree)

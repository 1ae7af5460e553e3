"""How the detector, the generator and the mixture are shown."""

from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn.decomposition import PCA
lazy from sklearn.manifold import TSNE

from fedtsc_client.data.events import UNKNOWN, Events
from fedtsc_client.reporting.page import image, table, text
from fedtsc_client.reporting.presenter import Presenter
lazy from fedtsc_client.explaining.plots import draw_likeness, draw_scores

_EXAMPLES = 3
_MOST_DRAWN = 500
_MOST_COMPARED = 1000


class DetectorPresenter(Presenter):
    def predictions(self, X: Any) -> pd.DataFrame:
        by_channel = self.model.channel_scores(X)
        scores, names = by_channel.sum(axis=1), [f"part of {name}" for name in self.model.channel_names_]
        columns = {"series": range(len(scores)), "anomaly": scores > -self.model.offset_, "score": scores}
        return pd.DataFrame(columns).join(pd.DataFrame(by_channel, columns=names))

    def flags(self, X: Any, normal: str | None) -> tuple[np.ndarray, np.ndarray]:
        found = self.predictions(X)
        return np.array([None, "anomaly"])[found["anomaly"].astype(int)], found["score"].to_numpy()

    def figures(self, X: Any) -> dict[str, float]:
        return {"share flagged": float(np.mean(self.model.predict(X) < 0)), "threshold": -self.model.offset_}

    def sections(self, X: Any, y: Any, alone: Any, groups: Any = None) -> list[str]:
        series, scores = self.model.as_series(X), -self.model.score_samples(X)
        sections = [
            *super().sections(X, y, alone),
            image(draw_scores(scores, -self.model.offset_), "Anomaly scores"),
            "<h2>The highest scores</h2>",
        ]
        for row in np.argsort(-scores)[:_EXAMPLES]:
            why, title = self.model.explain(series[row : row + 1]), f"Series {row}"
            sections += [text(title), image(why.plot(), title), table(why.table.head(4))]
        return sections


class GeneratorPresenter(Presenter):
    def figures(self, X: Any) -> dict[str, float]:
        distances = self.model.nearest_distances(self.model.sample(_MOST_COMPARED, 0), X)
        return {"least distance to a real series": distances.min(), "median distance": np.median(distances)}

    def sections(self, X: Any, y: Any, alone: Any, groups: Any = None) -> list[str]:
        return [
            *super().sections(X, y, alone),
            text(
                "Distances are in interquartile ranges, to the given series only, and not to the partners'."
            ),
            image(self.likeness(X), "Real and generated series"),
        ]

    def likeness(self, X: Any) -> Any:
        """PCA and t-SNE of real and generated series, and each sample's distance to the nearest real one."""
        real = np.random.default_rng(0).permutation(self.model.as_points(X))[:_MOST_DRAWN]
        samples = self.model.sample(max(len(real), 8), 0)
        # A column of zeros gives series of one sample a second dimension.
        both = np.pad(np.vstack([real, self.model.as_points(samples)]), [(0, 0), (0, 1)])
        maps = {
            "PCA": PCA(2, random_state=0),
            "t-SNE": TSNE(perplexity=min(30, len(both) / 4), random_state=0),
        }
        points = {name: mapping.fit_transform(both) for name, mapping in maps.items()}
        return draw_likeness(points, len(real), self.model.nearest_distances(samples, X))


class MixturePresenter(Presenter):
    def predictions(self, X: Any) -> pd.DataFrame:
        found = map(self.model.decompose, Events(X).sequences)
        tables = [pd.DataFrame({"event": one.events, "chain": one.chains}) for one in found]
        return pd.concat(tables, keys=range(len(tables)), names=["sequence", "position"]).reset_index()

    def figures(self, X: Any) -> dict[str, float]:
        unknown = np.mean(np.concatenate(self.model.as_states(X)) == UNKNOWN)
        return {"log-likelihood of an event": self.model.score(X), "share of unknown events": float(unknown)}

    def sections(self, X: Any, y: Any, alone: Any, groups: Any = None) -> list[str]:
        model = self.model
        chains = pd.DataFrame({"states": [", ".join(map(str, states)) for states in model.chains_]})
        chains = chains.join(pd.DataFrame(model.selection_).add_prefix("then chain ")).rename_axis("chain")
        return [
            *super().sections(X, y, alone),
            "<h2>Chains</h2>",
            text(f"The selection of the next chain is {model.selection_rule_}."),
            table(chains.reset_index()),
            image(model.decompose(Events(X).sequences[0]).plot(), "The first sequence, by thread"),
        ]

"""The protocols that a node runs. It refuses a method with any record that is not listed here."""

from fedtsc_client.methods.companions import anomaly, autoencoder, markov, multiview, timegan
from fedtsc_client.methods.families import intervals, shapelets, words
from fedtsc_client.methods.heads import forest, linear
from fedtsc_client.methods.recipe import Recipe
from fedtsc_node.companions import entry_points
from fedtsc_node.contract import costs, forecast
from fedtsc_node.protocols.forest.trees import fit_forest
from fedtsc_node.protocols.intervals.transform import interval_features
from fedtsc_node.protocols.linear.logistic import fit_linear
from fedtsc_node.protocols.shapelets.transform import shapelet_features
from fedtsc_node.protocols.words.transform import word_features
from fedtsc_node.training.trainers import CompanionTrainer, FamilyTrainer, HeadTrainer

# Cheapest first, so that under a time contract what one family leaves goes to the next.
FAMILIES = (
    FamilyTrainer(words.RECORD, word_features, costs.WordCost, forecast.word_features),
    FamilyTrainer(intervals.RECORD, interval_features, costs.IntervalCost, forecast.interval_features),
    FamilyTrainer(shapelets.RECORD, shapelet_features, costs.ShapeletCost, forecast.shapelets),
)
HEADS = (
    HeadTrainer(linear.RECORD, fit_linear, costs.LinearCost, forecast.linear_head),
    HeadTrainer(forest.RECORD, fit_forest, costs.ForestCost, forecast.forest_head),
)
COMPANIONS = (
    CompanionTrainer(multiview.RECORD, entry_points.train_multiview),
    CompanionTrainer(anomaly.RECORD, entry_points.train_detector),
    CompanionTrainer(autoencoder.RECORD, entry_points.train_detector),
    CompanionTrainer(timegan.RECORD, entry_points.train_generator),
    CompanionTrainer(markov.RECORD, entry_points.train_mixture),
)
RECORDS = {trainer.record for trainers in (FAMILIES, HEADS, COMPANIONS) for trainer in trainers}


def families_of(recipe: Recipe) -> list[FamilyTrainer]:
    return [trainer for trainer in FAMILIES if trainer.record in recipe.families]


def head_of(recipe: Recipe) -> HeadTrainer:
    return next(trainer for trainer in HEADS if trainer.record is recipe.head)


def companion_of(recipe: Recipe) -> CompanionTrainer:
    return next(trainer for trainer in COMPANIONS if trainer.record is recipe.companion)

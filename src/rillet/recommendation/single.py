"""A recommendation for a task that has one learner. There is no race, only a choice of budget."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from rillet.errors import StreamError
from rillet.evaluation.held_out import Split
from rillet.evaluation.result import Comparison, Result
from rillet.learners.spec import Plan
from rillet.recommendation.candidates import lack_of_room
from rillet.recommendation.result import Leader, Placing, Ranking
from rillet.recommendation.stages import CURVE_WORK, Recommender, curve_plans
from rillet.running.loop import Sink


class SingleRecommender(Recommender, ABC):
    """One trial has every budget, and so gives both the winner's scores and the curve."""

    def run(self, split: Split, limit: int | None) -> None:
        found, plan = self.found, self._plans[0]
        if error := lack_of_room(plan, split.whole.schema, 0):
            raise error
        sample, test = self._read(split, limit)
        self._check(sample)
        self._trials = self._trials_of(split, sample, test)
        found.front_end = split.whole.schema.front_end
        found.test_stream_rows = test.stream_rows if test else 0
        self._compare(curve_plans(plan, sample.reader.schema))

    def measure(self) -> None:
        self._measure_chain()
        self.found.complete = True

    @abstractmethod
    def _compare(self, plans: Sequence[Plan]) -> None:
        """Make the curve from `_trial`."""

    @abstractmethod
    def _ranking_for(self, result: Result) -> Ranking:
        """One that gives this result a score. It has been tested."""

    def _trial(self, plans: Sequence[Plan], watcher: Sink | None = None) -> Comparison:
        """The last plan is the winner."""
        found, rows = self.found, self._trials.rows_for(plans, CURVE_WORK, thorough=True)
        final = self._trials.run(plans, rows, thorough=True, watcher=watcher).comparison
        plan, winner = plans[-1], final.runs[-1]
        if winner.test is None:
            raise StreamError(
                f"{winner.stream.name}: its windows overlap too much to hold any out. Give more "
                "samples, a longer --hop, or --test."
            )
        found.ranking = self._ranking_for(winner)
        found.final, found.leaders = final, [Leader(plan, winner, [])]
        found.placings = [Placing(plan, 1, winner.rows, found.ranking.standing(winner))]
        return final

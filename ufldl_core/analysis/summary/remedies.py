"""The advice that several questions share."""

from ufldl_core.analysis.summary.finding import Remedy, advised
from ufldl_core.errors import SettingError
from ufldl_core.models import resolve_settings
from ufldl_core.runs.run import Run
from ufldl_core.settings import described, in_words

AMPLE_PATCHES = 400  # for each feature; more make little difference

_FULL_SAMPLE = 500  # fewer are held out only if the data has no more


def move(run: Run, name: str, value: float, why: str) -> Remedy:
    """The advice to change a number. Its words come from its values, so the two agree."""
    present = getattr(run.settings, name)
    verb = "Raise" if value > present else "Lower"
    old, new = in_words(present), in_words(value)
    if name == "sparsity" and run.is_steered:
        advice = f"Clear Active features, and {verb.lower()} Sparsity from {old} to {new}: {why}."
        return Remedy(advice, {name: value, "active": None})
    return Remedy(f"{verb} {described()[name].title} from {old} to {new}: {why}.", {name: value})


def more_patches(run: Run) -> Remedy:
    """The advice to take more, if the data has them."""
    count = run.settings.patches
    lowered = any(note.startswith("Patches: ") and "holds only" in note for note in run.notes)
    if lowered or not run.held_out or len(run.evaluation) < _FULL_SAMPLE:
        advice = (
            f"The data holds only {count:,} patches for training. Nothing will help but more "
            "data, or settling for fewer features or components."
        )
        return Remedy(advice, {})
    usual = run.model.preprocessing.patches_per_dimension * run.whitening.size
    wanted = max(AMPLE_PATCHES * len(run.weights), 2 * count, 1.5 * usual)
    why = "so few are learned by heart. If the data is smaller, take all but a tenth of it"
    return move(run, "patches", int(float(f"{wanted:.1g}")), why)


def train_on(run: Run) -> Remedy:
    """The advice to go on, past whichever limit is in the way."""
    limits, why = run.settings, "the run stopped before it had settled"
    if run.finished or not run.stop_reason:  # A snapshot counts as finished.
        return Remedy("Keep training: it is too early to tell.", {})
    if limits.max_iterations and run.iteration >= limits.max_iterations:
        return move(run, "max_iterations", max(run.model.max_iterations, 2 * run.iteration), why)
    return Remedy(f"Clear Time limit: {why}.", {"max_seconds": None})


def fewer_features(run: Run, count: int, why: str) -> Remedy | None:
    """The advice to learn about `count`; None if the groups allow no smaller number."""
    try:
        wanted = advised(run.settings, {"features": count})
        count = resolve_settings(wanted, run.whitening.size, []).features
    except SettingError:
        return None
    fits = count < len(run.weights) and not run.settings.group_matrix and not run.settings.start
    return move(run, "features", count, why) if fits else None


def another_seed(run: Run) -> Remedy:
    """For what can only be bad luck."""
    seed = run.settings.seed + 1
    return Remedy(f"Set Seed to {seed}.", {"seed": seed})


def once_trained(run: Run, remedy: Remedy) -> Remedy:
    """`remedy`, if the settings have had their chance and can be blamed."""
    if run.imported:
        advice = "Check that the basis belongs to this data, and its layout and view."
        return Remedy(advice, {})
    # A solver without a test of convergence is meant to stop at its limit.
    at_limit = run.iteration >= run.model.max_iterations
    done = at_limit or run.converged or run.finished.startswith("Stalled")
    return remedy if done else train_on(run)

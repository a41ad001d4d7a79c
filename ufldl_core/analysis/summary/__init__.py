"""Is it right? One verdict on a run, its reasons, and the settings to change where it is off."""

from ufldl_core.analysis.summary import causes, symptoms
from ufldl_core.analysis.summary.evidence import FEWEST_PATCHES, Evidence
from ufldl_core.analysis.summary.finding import Finding, advised
from ufldl_core.progress import report
from ufldl_core.runs.run import Run

__all__ = ["Finding", "advised", "summarise", "without_repeats"]

# A fault can bring about those after it, so the first one's advice stands for all.
_QUESTIONS = (
    causes.outliers,
    causes.structure,
    causes.whiteness,
    causes.patches,
    causes.variance,
    causes.activity,
    causes.known_flaw,
    causes.training,
    symptoms.sparseness,
    symptoms.waste,
    symptoms.orthonormality,
    symptoms.order,
)


def summarise(run: Run) -> list[Finding]:
    """Judge a run on patches that training never saw.

    Parameters
    ----------
    run
        At any stage of training, or imported.

    Returns
    -------
    list of Finding
        The verdict, and then its reasons. Each has a `title`, a `text` and `ok`, which is None
        where there is nothing to judge. Where it is False, `advice` says what to do, and
        `changes` holds the settings to train with instead, if any will help.

    Examples
    --------
    >>> import ufldl_core
    >>> verdict, *reasons = summarise(ufldl_core.train(patches=300))
    >>> verdict.ok, verdict.changes
    (False, {'patches': 50000})
    """
    evidence, reasons = Evidence(run), []
    for done, question in enumerate(_QUESTIONS):
        report("Measuring the run", done / len(_QUESTIONS))
        if finding := question(evidence):
            reasons.append(finding)
    if run.is_baseline:
        reasons = [Finding(each.title, each.text) for each in reasons]
    faults = [each for each in reasons if each.ok is False]
    findings = []
    for each in (_verdict(evidence, faults), *reasons, _sample(run)):
        cause = faults[0] if each.ok is False else each
        text, advice = map(run.shape.reword, (each.text, cause.advice))
        findings.append(Finding(each.title, text, each.ok, advice, cause.changes))
    return findings


def without_repeats(findings: list[Finding]) -> list[Finding]:
    """For reading: advice that several faults share stays with the first."""
    advice = [finding.advice for finding in findings]
    return [
        finding._replace(advice="") if finding.advice in advice[:place] else finding
        for place, finding in enumerate(findings)
    ]


def _verdict(evidence: Evidence, faults: list[Finding]) -> Finding:
    run, ok = evidence.run, None
    if faults:
        *others, last = (fault.title.lower() for fault in faults)
        failed = f"{', '.join(others)} and {last}" if others else last
        text, ok = f"{'No' if run.stop_reason else 'Not yet'}. It fails on {failed}.", False
    elif run.is_baseline:
        text = "A baseline learns nothing, so it is not judged. Its figures are there to beat."
    elif not len(run.evaluation):
        text = "There is no telling without data. Import the basis together with its data."
    elif not run.held_out:
        text = (
            "No fault shows, but no patches were held out to prove it on. Train again with a "
            "tenth fewer Patches."
        )
    elif not evidence.ample:
        text = f"No fault shows, but it takes {FEWEST_PATCHES} held-out patches to be sure."
    else:
        text, ok = "Yes. The features hold up on patches that training never saw.", True
    return Finding("Verdict", text, ok)


def _sample(run: Run) -> Finding:
    count = len(run.evaluation)
    if not count:
        text = "The basis comes without data, so only its features are measured."
    elif run.held_out:
        text = f"Measured on {count:,} patches that training never saw."
    else:
        text = (
            f"Measured on {count:,} of the training patches. None were held out, so the "
            "figures may flatter the run."
        )
    return Finding("Sample", text)

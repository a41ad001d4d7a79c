"""Where the tests find their files."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "core" / "fixtures"
RELEASE = FIXTURES / "release-0.1.0"
SHARED = ROOT.parent / "shared"  # real data, which is no part of the project and may be absent

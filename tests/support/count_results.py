"""Prints how many cases passed, failed and were skipped in Meson's testlog.json.

The skipped ones are named on stderr.
"""

import json
import re
import sys
from pathlib import Path

log = Path(sys.argv[1])
passed = failed = skipped = 0
for line in log.read_text().splitlines() if log.exists() else []:
    suite = json.loads(line)
    cases = re.findall(r"^(?:not )?ok \d+ - .*", suite["stdout"], flags=re.M)
    failures = sum(case.startswith("not") for case in cases)
    skips = [case.partition(" - ")[2] for case in cases if " # SKIP " in case]
    for skip in skips:
        print("skipped:", skip.replace(" # SKIP ", ": "), file=sys.stderr)
    passed += len(cases) - failures - len(skips)
    failed += max(failures, suite["result"] not in ("OK", "SKIP"))
    skipped += len(skips)
print(passed, failed, skipped)

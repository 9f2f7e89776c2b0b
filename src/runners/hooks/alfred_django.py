"""Has Django run one file in place of the command's labels. It sets up the databases of what it finds."""

from __future__ import annotations

from typing import Any

import alfred_journal


def install(module: Any) -> None:
    """Wraps the making of the suite in `django.test.runner`."""
    path = alfred_journal.named_file()
    if path is None:
        return
    build_suite = module.DiscoverRunner.build_suite

    def hooked_build_suite(self: Any, *_args: Any, **_kwargs: Any) -> Any:
        self.tags, self.exclude_tags, self.test_name_patterns = set(), set(), None
        self.parallel = 1
        suite = build_suite(self, [alfred_journal.importable_name(str(path))])
        suite.is_of_named_file = True
        return suite

    module.DiscoverRunner.build_suite = hooked_build_suite

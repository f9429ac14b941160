"""`kobench faithfulness`"""

import typer

from kobench.cli import comparing, output
from kobench.cli.groups import grouped


def register(app: typer.Typer) -> None:
    app.command()(grouped(faithfulness))


def faithfulness(flags: comparing.RunFlags) -> None:
    """Show whether a model listens, and which items can be answered without listening."""
    from kobench.analysis.faithfulness import NOTHING_TO_TEST, find_faithfulness
    from kobench.core.errors import InputError
    from kobench.reports.faithfulness_tables import faithfulness_tables

    tests = find_faithfulness(flags.open(), seed=flags.seed)
    if not tests.rows:
        output.warn(tests.warnings)
        raise InputError(NOTHING_TO_TEST)
    printed = faithfulness_tables(tests.rows, every_item=False)
    flags.present(tests.to_json(), faithfulness_tables(tests.rows), printed)

"""`-expr` as a SQL condition. The parser is loaded only when there is an expression."""

from nutchpy.config.settings import Settings
from nutchpy.jobs.shared.expressions.variables import datum_variable, host_variable
from nutchpy.storage.sqltext import ALWAYS, Condition


def crawldb_condition(settings: Settings, expression: str | None) -> Condition:
    if expression is None:
        return ALWAYS
    from nutchpy.jobs.shared.expressions.jexl import condition_sql

    return Condition(condition_sql(expression, datum_variable, settings, "-expr"))


def hostdb_condition(settings: Settings, expression: str | None) -> Condition:
    if expression is None:
        return ALWAYS
    from nutchpy.jobs.shared.expressions.jexl import condition_sql

    return Condition(condition_sql(expression, host_variable, settings, "-expr"))

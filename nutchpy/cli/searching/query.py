"""Show how queries are understood."""

import sys

from nutchpy.cli.command import nutch_command
from nutchpy.cli.support.output import say
from nutchpy.errors import InputError
from nutchpy.jobs.context import Context
from nutchpy.search.query.syntax import parse_query
from nutchpy.search.query.translate import Ranking, in_nutch_notation


@nutch_command()
def command(ctx: Context) -> None:
    """Read queries, one a line, and print each one's clauses and the fields they are put to.

    Example: echo 'red fox' | nutchpy org.apache.nutch.searcher.Query
    """
    ranking = Ranking.of(ctx.settings)
    say("Query: ", end="")
    for line in sys.stdin.buffer:
        try:
            query = parse_query(line.decode("utf-8-sig", "replace").strip())
            say(f"Parsed: {query}\nTranslated: {in_nutch_notation(query, ranking)}")
        except InputError as error:
            say(str(error))
        say("Query: ", end="")
    say()

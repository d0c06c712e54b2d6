"""Short ways to read a cell's result."""

from operator import call


def of_type(result, kind):
    return [output for output in result.outputs if output["output_type"] == kind]


def printed(result, stream="stdout"):
    return "".join(o["text"] for o in of_type(result, "stream") if o["name"] == stream)


def shown(result):
    assert result.completed, result
    [output] = of_type(result, "execute_result")
    return output["data"]["text/plain"]


def error_name(result):
    assert not result.completed, result
    return of_type(result, "error")[-1]["ename"]


def answer(session, name, *arguments):
    return session.subject(name).run(call, *arguments)

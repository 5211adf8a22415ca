"""Schemathesis against the OpenAPI description."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from claimcourt.env.catalog import Catalog
from tests.server.running import PLAYS
from tests.server.wires import reset

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
FUZZ = settings(max_examples=15, suppress_health_check=list(HealthCheck))


@pytest.fixture(scope="module")
def schema(url):
    return schemathesis.openapi.from_url(f"{url}/openapi.json")


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_no_request_gets_a_5xx_or_a_reply_outside_the_schema(schema, mode):
    for result in schema.get_all_operations():
        operation = result.ok()
        if operation.body or operation.query or operation.headers or mode.is_positive:

            @FUZZ
            @given(operation.as_strategy(generation_mode=mode))
            def check(case):
                case.call_and_validate(checks=CHECKS)

            check()


@pytest.mark.parametrize("task_id", PLAYS)
def test_the_replies_of_live_episodes_fit_the_schema(schema, http, task_id):
    line = Catalog()[task_id]
    values = (
        st.none() | st.floats(allow_nan=False, allow_infinity=False) | st.text() | st.lists(st.integers())
    )
    names = sorted({name for tool in line.tools.values() for name in tool.model_fields} | {"confidence"})
    actions = st.fixed_dictionaries(
        {"action_type": st.sampled_from(list(line.tools))}, optional=dict.fromkeys(names, values)
    ) | st.sampled_from([dict(choice.action) for choice in line.menu])

    @FUZZ
    @given(st.integers(0, 1000), st.lists(actions, max_size=6))
    def check(seed, moves):
        session_id = reset(http, task_id=task_id, seed=seed)
        for action in [*moves, PLAYS[task_id][-1]]:
            case = schema["/step"]["POST"].Case(body={"session_id": session_id, "action": action})
            case.call_and_validate(checks=CHECKS)
        schema["/state"]["GET"].Case(query={"session_id": session_id}).call_and_validate(checks=CHECKS)

    check()

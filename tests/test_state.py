from forethought import state


def test_the_type_checker_knows_every_key_of_every_graph():
    schemas = (state.AnyState, state.WaveState, state.StepAgentState)
    keys = {key for schema in schemas for key in schema.__annotations__}
    assert keys <= state.RunState.__annotations__.keys()

def states(cases):
    return {name: case.state for name, case in dict(cases).items()}

"""The agent benchmark's run, through mini-swe-agent with the settings that its `mini` command has."""

# mini-swe-agent counts on this being loaded, and litellm no longer loads it unasked.
import litellm.cost_calculator  # noqa: F401
from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models import get_model


def run(model, task, directory, sessions):
    config = get_config_from_spec("mini.yaml")
    agent = DefaultAgent(
        get_model(model.replace("openai-compatible/", "openai/"), config["model"]),
        LocalEnvironment(cwd=str(directory), **config["environment"]),
        **config["agent"] | {"cost_limit": 0, "output_path": sessions and sessions / "trajectory.json"},
    )
    ended = agent.run(task)
    if ended["exit_status"] != "Submitted":
        raise SystemExit(f"The run ended with {ended}.")

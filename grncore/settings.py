"""How a comparison is run, apart from the problem itself."""

from dataclasses import dataclass

from grncore.errors import InputError, check_choice, check_range

POLICY_NAMES = ("proposed", "lookahead", "random", "none")
BASES = ("information", "eq26", "eq27")
BELIEFS = ("exact", "paper")
TRUTHS = ("network", "prior")
MAX_STEPS = 1000
MAX_TRIALS = 20_000
MAX_EPISODES = 10_000_000


@dataclass(frozen=True)
class Training:
    """SARSA's settings. None means a value that suits the basis and the size of the problem."""

    basis: str = "information"
    episodes: int | None = None
    episode_length: int = 100
    alpha: float | None = None
    gamma: float = 0.9
    epsilon: float = 0.1
    random_start: bool = False  # Start each episode from a random state and belief.
    stop_reward: float | None = None  # Stop when episodes gain this much confidence on average.
    stop_change: float | None = None  # Stop when the weights move less than this share between checkpoints.

    def __post_init__(self) -> None:
        check_choice("The basis", self.basis, BASES)
        check_range("The episode length", self.episode_length, 1, MAX_STEPS)
        check_range("The discount γ", self.gamma, 0, 1)
        check_range("The exploration rate ε", self.epsilon, 0, 1)
        if self.episodes is not None:
            check_range("The number of episodes", self.episodes, 1, MAX_EPISODES)
        optional = {
            "The learning rate α": self.alpha,
            "The reward to stop at": self.stop_reward,
            "The change to stop at": self.stop_change,
        }
        for name, value in optional.items():
            check_range(name, value or 0, 0, 1)


@dataclass(frozen=True)
class Settings:
    policies: tuple[str, ...] = POLICY_NAMES
    steps: int = 50
    trials: int | None = None  # None: fewer for larger problems.
    belief: str = "exact"
    truth: str = "network"
    seed: int = 0
    training: Training = Training()

    def __post_init__(self) -> None:
        if not self.policies or len(set(self.policies)) < len(self.policies):
            raise InputError("Choose at least one policy, and each only once.")
        check_range("The number of steps", self.steps, 1, MAX_STEPS)
        check_range("The seed", self.seed, 0, 2**32 - 1)
        check_choice("The belief", self.belief, BELIEFS)
        check_choice("The truth", self.truth, TRUTHS)
        if self.trials is not None:
            check_range("The number of trials", self.trials, 1, MAX_TRIALS)

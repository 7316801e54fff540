"""Answers the benchmark's requests for suggestions with one of the peers.

usage: peer.py vizier|optuna-gp|optuna-tpe COMMAND...
"""

import json
import math
import subprocess
import sys
import time
from importlib import import_module
from typing import Any, ClassVar, Protocol

# Its kind, its bounds and its default. A choice is an index.
Knob = tuple[str, float, float, float]


class Peer(Protocol):
    def ask(self) -> list[float]:
        """Begins a trial. The first is at the defaults."""

    def tell(self, number: int, value: float | None) -> None:
        """Ends a trial. Greater is better, and None is a failure."""


class Optuna:
    def __init__(self, space: list[Knob], seed: int, name: str) -> None:
        # Each peer is imported only when it is used, as that takes seconds.
        optuna = import_module("optuna")

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        kinds = optuna.distributions
        self.space: dict[str, Any] = {}
        defaults: dict[str, float] = {}
        for i, (kind, low, high, default) in enumerate(space):
            if kind == "choice":
                self.space[f"x{i}"] = kinds.CategoricalDistribution(
                    range(int(high) + 1)
                )
            elif kind == "int":
                self.space[f"x{i}"] = kinds.IntDistribution(int(low), int(high))
            else:
                self.space[f"x{i}"] = kinds.FloatDistribution(
                    low, high, log=kind == "log"
                )
            defaults[f"x{i}"] = default
        sampler = (
            optuna.samplers.GPSampler
            if name == "optuna-gp"
            else optuna.samplers.TPESampler
        )
        self.study = optuna.create_study(
            direction="maximize", sampler=sampler(seed=seed)
        )
        self.study.enqueue_trial(defaults)
        self.values: list[float] = []

    def ask(self) -> list[float]:
        trial = self.study.ask(self.space)
        return [trial.params[name] for name in self.space]

    def tell(self, number: int, value: float | None) -> None:
        # Optuna would ignore a failure, and suggest the place again.
        if value is None:
            value = min(self.values) - 0.1 * max(max(self.values) - min(self.values), 1)
        else:
            self.values.append(value)
        self.study.tell(number, value)


class Vizier:
    """The designer behind Vizier's DEFAULT algorithm, without the service around it."""

    # JAX spends seconds compiling each new optimiser, though those of one space are all alike.
    optimizers: ClassVar[dict[str, Any]] = {}

    def __init__(self, space: list[Knob], seed: int) -> None:
        jax = import_module("jax")
        algorithms = import_module("vizier.algorithms")
        pyvizier = import_module("vizier.pyvizier")
        padding: Any = import_module("vizier.pyvizier.converters.padding")
        gp_ucb_pe = import_module("vizier._src.algorithms.designers.gp_ucb_pe")

        jax.config.update("jax_enable_x64", True)
        self.algorithms, self.vz = algorithms, pyvizier
        problem = pyvizier.ProblemStatement()
        root = problem.search_space.root
        self.defaults: dict[str, float | str] = {}
        for i, (kind, low, high, default) in enumerate(space):
            if kind == "choice":
                root.add_categorical_param(
                    f"x{i}", [str(v) for v in range(int(high) + 1)]
                )
            elif kind == "int":
                root.add_int_param(f"x{i}", int(low), int(high))
            else:
                scale = (
                    pyvizier.ScaleType.LOG
                    if kind == "log"
                    else pyvizier.ScaleType.LINEAR
                )
                root.add_float_param(f"x{i}", low, high, scale_type=scale)
            self.defaults[f"x{i}"] = str(int(default)) if kind == "choice" else default
        goal = pyvizier.ObjectiveMetricGoal.MAXIMIZE
        problem.metric_information.append(
            pyvizier.MetricInformation("value", goal=goal)
        )
        # JAX compiles the model afresh for each number of trials, so that is padded to 30s.
        schedule = padding.PaddingSchedule(
            num_trials=padding.PaddingType.MULTIPLES_OF_10
        )
        padding._padded_dimensions = lambda sizes, kinds: tuple(
            size if kind == padding.PaddingType.NONE else math.ceil(size / 30) * 30
            for size, kind in zip(sizes, kinds)
        )
        designer = gp_ucb_pe.VizierGPUCBPEBandit
        key = repr([knob[:3] for knob in space])

        def optimizer(converter: Any) -> Any:
            if key not in self.optimizers:
                self.optimizers[key] = designer.default_acquisition_optimizer_factory(
                    converter
                )
            return self.optimizers[key]

        self.designer = designer(
            problem,
            rng=jax.random.PRNGKey(seed),
            padding_schedule=schedule,
            acquisition_optimizer_factory=optimizer,
        )
        self.trials: list[Any] = []
        self.told = self.fed = 0

    def ask(self) -> list[float]:
        number = len(self.trials) + 1
        if number == 1:
            self.trials.append(self.vz.Trial(id=number, parameters=self.defaults))
        else:
            self.designer.update(
                self.algorithms.CompletedTrials(self.trials[self.fed : self.told]),
                self.algorithms.ActiveTrials(self.trials[self.told :]),
            )
            self.fed = self.told
            self.trials.append(self.designer.suggest(1)[0].to_trial(number))
        return [float(self.trials[-1].parameters[name].value) for name in self.defaults]

    def tell(self, number: int, value: float | None) -> None:
        if value is None:
            self.trials[number].complete(
                self.vz.Measurement(), infeasibility_reason="failed"
            )
        else:
            self.trials[number].complete(self.vz.Measurement({"value": value}))
        self.told = number + 1


def main(name: str, command: list[str]) -> int:
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as run:
        assert run.stdout is not None
        peer: Peer
        told = 0
        for line in run.stdout:
            study = json.loads(line)
            values = study["values"]
            if not values and not study["pending"]:
                space, seed = study["space"], study["seed"]
                peer = (
                    Vizier(space, seed)
                    if name == "vizier"
                    else Optuna(space, seed, name)
                )
                told = 0
            start = time.process_time()
            for number in range(told, len(values)):
                peer.tell(number, values[number])
            told = len(values)
            point = peer.ask()
            print(time.process_time() - start, *point, file=run.stdin, flush=True)
    return run.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))

"""The part of a model that predicts, as plain values, arrays and fitted objects."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from graphbench_mgnn import registry
from graphbench_mgnn.arrays import Array
from graphbench_mgnn.errors import InputError
from graphbench_mgnn.models.linear import LinearRule, representation_of
from graphbench_mgnn.models.migration import earlier_representation
from graphbench_mgnn.pipeline.model import Predictor
from graphbench_mgnn.pipeline.representations import ON_ARRAYS
from graphbench_mgnn.pipeline.target_scale import Target
from graphbench_mgnn.plugins import PACKAGE

if TYPE_CHECKING:
    from graphbench_mgnn.pipeline.fitting import Fitted
    from graphbench_mgnn.pipeline.recipe import Recipe

NETWORK = "network."


@dataclass
class Packed:
    """What a model's file holds. `objects` is a skops file, or empty if none is needed."""

    details: dict[str, Any]
    arrays: dict[str, Array] = field(default_factory=dict)
    objects: bytes = b""


def pack(fitted: "Fitted", rule: LinearRule | None) -> Packed:
    """Take a fitted method apart for saving. `rule` is its linear form, if it has one."""
    method, arrays = fitted.recipe.method, {}
    stages = [method.learner, method.transform, getattr(method.inputs, "compute", method.inputs)]
    modules = [getattr(stage, "__module__", None) or PACKAGE for stage in stages]
    is_built_in = method.name in registry.built_in_methods()
    details = {
        "method": method.name,
        "plugin": not (is_built_in and all(name.startswith(PACKAGE) for name in modules)),
        "inputs": method.inputs if isinstance(method.inputs, str) else None,
        "target": asdict(fitted.target),
        "provided": fitted.provided | {"device": "cpu"},
    }
    parameters = fitted.recipe.defaults | dict(fitted.parameters)
    objects: dict[str, Any] = {"parameters": parameters}
    with suppress(TypeError):
        if json.loads(json.dumps(parameters)) == parameters:
            details["parameters"] = objects.pop("parameters")
    with fitted.sandbox:
        if rule:
            arrays = {"weights": rule.weights, "intercepts": rule.intercepts}
            objects["before"] = rule.before or None
        elif fitted.recipe.is_network:
            from graphbench_mgnn.nn.weights import weights_of

            arrays = {NETWORK + k: v for k, v in weights_of(fitted.learner.network).items()}
            objects["transform"] = fitted.transform
        else:
            objects |= {"transform": fitted.transform, "estimator": fitted.learner.estimator}
        if not (objects := {name: one for name, one in objects.items() if one is not None}):
            return Packed(details, arrays)
        from graphbench_mgnn.models.objects import to_bytes

        return Packed(details, arrays, to_bytes(objects))


def unpack(packed: Packed) -> Predictor:
    details, arrays, target = packed.details, packed.arrays, Target(**packed.details["target"])
    linear = [arrays[name] for name in ("weights", "intercepts") if name in arrays]
    if linear and details["inputs"] in ON_ARRAYS and not (details["plugin"] or packed.objects):
        # Without the method's own module, scikit-learn needn't be loaded.
        compute = ON_ARRAYS[details["inputs"]].compute
        return LinearRule(lambda scans: compute(scans.graphs), [], linear[0], linear[1], target)
    recipe = _recipe(details["method"])
    objects = _objects(packed, recipe) if packed.objects else {}
    parameters = objects.get("parameters") or details["parameters"]
    if linear:
        earlier = earlier_representation(details["method"], parameters)
        represent = earlier or representation_of(recipe, parameters)
        return LinearRule(represent, objects.get("before", []), linear[0], linear[1], target)
    return _fitted(packed, recipe, parameters, target, objects)


def _recipe(name: str) -> "Recipe":
    from graphbench_mgnn.pipeline.recipe import Recipe

    if method := registry.find_method(name):
        return Recipe(method)
    raise InputError(
        f"it needs the plugin that defines the method '{name}'. Pass its file with --plugin or, "
        "in Python, import it first."
    )


def _objects(packed: Packed, recipe: "Recipe") -> dict[str, Any]:
    from graphbench_mgnn.models.objects import from_bytes
    from graphbench_mgnn.pipeline.sandbox import Sandbox

    method, provided = recipe.method, packed.details["provided"]
    own: list[Any] = [method.learner, method.transform, method.space, recipe.defaults]
    factories = {"transform": method.transform, "learner": None if recipe.is_network else own[0]}
    parameters = packed.details.get("parameters", {})
    with Sandbox(*own):
        for stage, factory in factories.items():
            own += [factory(**recipe.arguments(stage, parameters, **provided))] if factory else []
    return dict(from_bytes(packed.objects, own))


def _fitted(
    packed: Packed, recipe: "Recipe", parameters: Any, target: Target, objects: dict[str, Any]
) -> "Fitted":
    from graphbench_mgnn.pipeline.estimators import Estimator
    from graphbench_mgnn.pipeline.fitting import Fitted
    from graphbench_mgnn.pipeline.learners import new_learner
    from graphbench_mgnn.pipeline.sandbox import Sandbox

    provided = packed.details["provided"]
    with Sandbox(recipe.method.learner, parameters) as sandbox:
        if recipe.is_network:
            from graphbench_mgnn.nn.weights import set_weights

            learner = new_learner(recipe, parameters, provided, target.outputs, "cpu")
            weights = {k.removeprefix(NETWORK): v for k, v in packed.arrays.items() if NETWORK in k}
            set_weights(learner.network, weights)
        else:
            learner = Estimator(objects["estimator"], target.outputs)
    return Fitted(recipe, parameters, target, objects.get("transform"), learner, provided, sandbox)

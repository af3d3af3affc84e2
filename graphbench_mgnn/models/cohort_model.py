"""A model of a whole cohort, which can be saved and applied to new scans."""

import io
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphbench_mgnn.arrays import Array
from graphbench_mgnn.data.cohort import Cohort
from graphbench_mgnn.data.extras import extras_for
from graphbench_mgnn.data.graphs import Graphs, to_matrices
from graphbench_mgnn.data.unlabelled import as_cohort
from graphbench_mgnn.errors import InputError, NotApplicable, listed, option
from graphbench_mgnn.io.files import write_atomically
from graphbench_mgnn.models import archive, new_scans
from graphbench_mgnn.models.predictors import Packed, unpack
from graphbench_mgnn.models.stored_correction import pack_correction, unpack_correction
from graphbench_mgnn.models.typical import Typical
from graphbench_mgnn.pipeline.adjust import impute_missing
from graphbench_mgnn.pipeline.calibration import Calibration
from graphbench_mgnn.pipeline.combat import sites_of
from graphbench_mgnn.pipeline.devices import reproducibly
from graphbench_mgnn.pipeline.model import Model
from graphbench_mgnn.tasks import task_of


@dataclass(repr=False)
class CohortModel:
    """A method trained on a whole cohort, as `fit_model` and `load_model` return it.

    Attributes
    ----------
    about : dict
        The parameters, the training data in aggregate, and the protocol, as plain values.
    """

    model: Model
    about: dict[str, Any]
    typical: Typical | None
    pack: Callable[[], Packed]

    @property
    def classes(self) -> list[str]:
        """The classes' names, in the order of the probabilities. A regression has none."""
        return list(self.model.task.classes)

    def predict(self, scans: Any, **options: Any) -> pd.DataFrame:
        """Predict the target of new scans, which need no labels.

        Parameters
        ----------
        scans : GraphDataset, str, Path or array of shape (n, N, N) or (N, N)
            A dataset, its name, a folder, a file or matrices. Files are read as in training.
        **options
            Those of `load_dataset`, where files are named.

        Returns
        -------
        pandas.DataFrame
            A row per scan: `subject`, `predicted`, `probability_CLASS` for each class, `outlier`.
            A warning names any scan in a folder that was left out.
        """
        cohort = self.read(scans, **options)
        if isinstance(scans, str | Path):
            for reason, names in cohort.excluded.items():
                warnings.warn(f"Left out, {reason}: {listed(names, 5)}", stacklevel=2)
        return self.predict_cohort(cohort)

    def read(self, scans: Any, **options: Any) -> Cohort:
        """The scans as a cohort, with their regions in the order of training."""
        if isinstance(scans, str | Path):
            return new_scans.read_as_trained(scans, self.about["trained_on"], options)
        if options:
            raise InputError(f"{next(iter(options))}= says how to read files, and none was named.")
        return new_scans.aligned(as_cohort(scans), self.about["trained_on"])

    def predict_cohort(self, dataset: Cohort) -> pd.DataFrame:
        """The same as `predict`, for what `read` has returned."""
        outliers = np.zeros(len(dataset), bool)
        if self.typical:
            whole = impute_missing(dataset, self.model.mean)
            outliers = self.typical.outliers(whole.graphs.matrices)
            if dataset.missing is not None:  # a scan that is mostly imputed looks all too usual
                outliers |= dataset.missing.mean(axis=(1, 2)) > 0.5
            new_scans.require_same_kind(dataset, self.about["trained_on"], outliers)
        with reproducibly():
            predictions = self.model.calibrated(self.model.raw_predictions(dataset))
        table = dataset.participants[["subject"]].copy()
        if "session" in dataset.participants and dataset.participants["session"].notna().any():
            table["session"] = dataset.participants["session"]
        table["predicted"] = predictions.predicted
        if self.classes:
            table["predicted"] = np.array(self.classes)[predictions.predicted]
            table[[f"probability_{name}" for name in self.classes]] = predictions.scores
        if combat := self.model.correction.combat:
            table["harmonized"] = np.isin(
                sites_of(dataset.participants, combat.column), combat.sites
            )
        return table.assign(outlier=outliers)

    def save(self, path: str | Path, include_scans: bool = False) -> None:
        """Write the model to one file, which holds no code.

        Parameters
        ----------
        path : str or Path
            A new file, or an older model's.
        include_scans : bool, default False
            Allow a model that must contain training scans, as `svm` does.
        """
        require_replaceable(path := Path(path).expanduser())
        if self.about["holds_scans"] and not include_scans:
            raise holds_scans_error(self.model.method)
        try:
            content = archive.to_archive(self._packed())
            _unpacked(archive.from_archive(io.BytesIO(content)))
        except Exception as error:
            raise InputError(
                f"A model of {self.model.method} can't be saved without pickle, which would run "
                f"code when opened: {error} Keep what it learns in arrays, tensors and "
                "scikit-learn estimators."
            ) from error
        write_atomically(path, content)

    def _packed(self) -> Packed:
        model, packed = self.model, self.pack()
        arrays = {f"typical.{k}": v for k, v in vars(self.typical).items()} if self.typical else {}
        arrays |= {} if model.mean is None else {"mean": model.mean}
        corrections, their_arrays = pack_correction(model.correction)
        details = self.about | {
            "calibration": model.calibration and asdict(model.calibration),
            **corrections,
            "example_outputs": self._example_outputs().tolist(),
        }
        whole = {"about": details, "predictor": packed.details}
        return replace(packed, details=whole, arrays=packed.arrays | arrays | their_arrays)

    def _example_outputs(self) -> Array:
        """The outputs for a made-up scan, which show if the method's code has changed since."""
        trained = self.about["trained_on"]
        if self.typical is None or self.about["uses_table"]:
            return np.zeros(0)
        matrices = to_matrices(np.sinh(self.typical.example())[None], trained["regions"])
        example = Cohort.labelled(Graphs(matrices.astype(np.float32)), [0])
        try:
            extras_for(example, trained["needs"])
        except NotApplicable:
            return np.zeros(0)
        with reproducibly():
            raw = self.model.predictor.apply(example)
        return np.asarray(raw.scores[0] if self.classes else raw.predicted - raw.scores[0])

    def __repr__(self) -> str:
        data, simulated = self.about["data"], "simulated " * self.about["data"]["simulated"]
        return (
            f"A model of {data['target']} by {self.model.method}, trained on {data['scans']} "
            f"{simulated}scans of {data['name']}"
        )


def load_model(path: str | Path) -> CohortModel:
    """Open a saved model. Nothing in it is run, so a plugin's model needs its plugin.

    Parameters
    ----------
    path : str or Path
        A file that `fit` or `CohortModel.save` wrote.

    Returns
    -------
    CohortModel
    """
    if not (path := Path(path).expanduser()).is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    try:
        return _unpacked(archive.from_archive(path))
    except InputError as error:
        raise InputError(f"The model {path} can't be opened: {error}") from error
    except Exception as error:
        raise InputError(f"The model {path} can't be opened: {archive.FOREIGN}") from error


def _unpacked(packed: Packed) -> CohortModel:
    about, arrays = dict(packed.details["about"]), packed.arrays
    calibration, correction = about.pop("calibration"), unpack_correction(about, arrays)
    expected = np.array(about.pop("example_outputs"))
    others = "typical.", "removal.", "combat.", "mean"
    own = {key: values for key, values in arrays.items() if not key.startswith(others)}
    predictor = Packed(packed.details["predictor"], own, packed.objects)
    model = Model(
        predictor.details["method"],
        task_of(about["classes"]),
        about["parameters"],
        arrays.get("mean"),
        correction,
        unpack(predictor),
        calibration and Calibration(**calibration),
    )
    parts = {k.removeprefix("typical."): v for k, v in arrays.items() if k.startswith("typical.")}
    loaded = CohortModel(model, about, Typical(**parts) if parts else None, lambda: predictor)
    scale = predictor.details["target"]["spread"]
    if not np.allclose(loaded._example_outputs(), expected, rtol=0.01, atol=2e-3 * scale):
        raise InputError(
            f"{model.method} no longer predicts as it did when it was fitted. Use the version of "
            "its code that it was fitted with."
        )
    return loaded


def require_replaceable(path: Path) -> None:
    """Refuse to overwrite anything but an older model."""
    if path.is_dir() or (path.exists() and path.stat().st_size and not archive.is_model_file(path)):
        raise InputError(f"{path} exists and is not a model. Choose another name.")


def holds_scans_error(method: str) -> InputError:
    return InputError(
        f"A model of {method} contains training scans, which anyone with the file could recover. "
        f"If you may share them, pass {option('include_scans', True)}. "
        "Linear models such as lr and krr contain none."
    )

"""This module migrates a saved model's JSON tree from format 1 to format 2.

Format 1 named each class by its Python path in slang 0.1.0, and held expressions as syntax trees. The names
here are those in the old files, so they stay as they are when today's code is moved or renamed.
"""

from __future__ import annotations

import math
from typing import Any

_PACKAGE = "slang."
_SYNTAX = _PACKAGE + "syntax.tree:"
_TAGS = {
    "composites.ensemble:Ensemble": "ensemble",
    "composites.ensemble:Rule": "ensemble.rule",
    "data.table:Column": "column",
    "data.table:Table": "table",
    "formula.encoder:Encoder": "formula.encoder",
    "formula.encoder:Predictors": "formula.predictors",
    "formula.layout:Layout": "formula.layout",
    "formula.layout:Term": "formula.term",
    "formula.layout:Variable": "formula.variable",
    "learners._inputs:Scaling": "scaling",
    "learners.boost:Boosted": "boost",
    "learners.boost:Trees": "boost.trees",
    "learners.c45:C45": "c45",
    "learners.gam:Additive": "gam",
    "learners.gam:Smooth": "gam.smooth",
    "learners.glmnet:ElasticNet": "glmnet",
    "learners.gmm:Mixture": "gmm",
    "learners.hclust:Hierarchy": "hclust",
    "learners.kmeans:KMeans": "kmeans",
    "learners.knn:Examples": "knn.examples",
    "learners.knn:Neighbours": "knn",
    "learners.lar:LeastAngle": "lar",
    "learners.lda:Linear": "lda",
    "learners.lda:Quadratic": "lda.quadratic",
    "learners.loess:Surface": "loess",
    "learners.lof:LocalOutliers": "lof",
    "learners.lvq:Codebook": "lvq",
    "learners.nb:Bayes": "nb",
    "learners.nb:Bell": "nb.normal",
    "learners.nb:Shares": "nb.shares",
    "learners.nn:Network": "nn",
    "learners.null:Constant": "null",
    "learners.perceptron:Planes": "perceptron",
    "learners.rf:Forest": "rf",
    "learners.rpart:RecursivePartition": "rpart",
    "learners.step:Stepwise": "step",
    "learners.svm:Kernel": "svm.kernel",
    "learners.svm:Machine": "svm",
    "learners.svm:Margins": "svm.margins",
    "linear.model:Regression": "glm",
    "linear.shrunk:Validation": "glmnet.validation",
    "linear.splines:Spline": "gam.spline",
    "plan.pipeline:Adjusted": "pipeline.adjusted",
    "plan.pipeline:Fit": "pipeline.fit",
    "plan.pipeline:Pipeline": "pipeline",
    "plan.pipeline:Preparation": "pipeline.preparation",
    "results.fitted:FittedModel": "model",
    "results.fitted:FittedModels": "models",
    "series.clock:Clock": "series.clock",
    "series.models:Smoothed": "ets",
    "series.models:StateSpace": "arima",
    "series.timeline:Ticks": "series.ticks",
    "series.timeline:Timeline": "series.timeline",
    "steps._missing:CompleteRows": "impute.complete_rows",
    "steps._missing:Fill": "impute.fill",
    "steps.balance:Resample": "balance",
    "steps.clip:Clip": "clip",
    "steps.impute:NeighbourFill": "impute.knn",
    "steps.lump:Lump": "lump",
    "steps.lump:Recoding": "lump.recoding",
    "steps.pca:Project": "pca.step",
    "steps.scale:Standardise": "scale",
    "steps.threshold:Threshold": "threshold",
    "steps.top:Keep": "top",
    "trees.cart:Tree": "rpart.tree",
    "trees.cart_fit:Control": "rpart.control",
    "trees.packed:PackedTrees": "rf.trees",
    "trees.quinlan:ManyWayTree": "c45.tree",
    "unsupervised.axes:Axes": "pca",
    "unsupervised.mixture:Components": "gmm.components",
    "unsupervised.mixture:Fitted": "gmm.fit",
    "unsupervised.points:Space": "space",
}


def migrated(tree: Any) -> Any:
    """Returns the format 2 tree for a format 1 tree. Both formats describe arrays in the same way."""
    if isinstance(tree, list):
        return [migrated(each) for each in tree]
    if not isinstance(tree, dict):
        return tree
    if "class" not in tree:
        return {key: migrated(each) for key, each in tree.items()}
    path, fields = tree["class"], tree["fields"]
    if path == _SYNTAX + "Name":
        return {"name": fields["name"]}
    if path.startswith(_SYNTAX):
        return {"expression": _text(tree)}
    if not (tag := _TAGS.get(path.removeprefix(_PACKAGE))):
        raise ValueError(f"`{path}` is not a part of a model")
    return {"tag": tag, "fields": {name: migrated(each) for name, each in fields.items()}}


def _text(node: dict[str, Any]) -> str:
    """Spells a syntax tree. Its brackets are nodes too, so none need to be added."""
    match node["class"].removeprefix(_SYNTAX), node["fields"]:
        case "Literal", {"value": value}:
            return _literal(value)
        case "Name", {"name": name}:
            return f"`{name}`"
        case "Argument", {"name": name, "value": value}:
            return _text(value) if name is None else f"{_literal(name)} = {_text(value)}"
        case "Call", {"name": name, "arguments": arguments}:
            return f"`{name}`({', '.join(map(_text, arguments))})"
        case "Unary", {"operator": operator, "operand": operand}:
            return f"({_text(operand)})" if operator == "(" else f"{operator}{_text(operand)}"
        case "Chain", {"operands": [first, *others], "operators": operators}:
            links = zip(operators, others, strict=True)
            return _text(first) + "".join(f" {operator} {_text(operand)}" for operator, operand in links)
        case "Pipe", {"stages": stages}:
            return " |> ".join(map(_text, stages))
    raise ValueError(f"`{node['class']}` is not a part of a formula")


def _literal(value: Any) -> str:
    match value:
        case None:
            return "NA"
        case bool():
            return "TRUE" if value else "FALSE"
        case str():
            return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
        case {"number": "inf"}:
            return "1e999"
        case float() if 0 <= value < math.inf:
            return repr(value)
    raise ValueError("a formula holds a value that no spec can spell")

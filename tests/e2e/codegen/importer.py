"""Drives an FMU through FMPy.

importer.py FMU ModelExchange|CoSimulation PLAN   prints its run under the plan's held inputs
importer.py FMU services                          checks what a plain run does not use
"""

import os
import sys

import fmpy
import numpy as np


def run(path, interface, plan_path):
    plan = np.genfromtxt(plan_path, delimiter=",", names=True)
    t = plan["t"]
    names = [v.name for v in fmpy.read_model_description(path).modelVariables
             if v.causality == "input"]
    columns = [t] + [plan[name] for name in names]
    if interface == "ModelExchange":
        # FMPy's own solver holds an input if each change is given as two rows of one time.
        columns = [np.repeat(t, 2)[1:]] + [np.repeat(plan[name], 2)[:-1] for name in names]
    signals = np.rec.fromarrays(columns, names=["time"] + names)
    result = fmpy.simulate_fmu(path, fmi_type=interface, input=signals, stop_time=t[-1],
                               output_interval=t[1], relative_tolerance=1e-10)
    print(",".join(("t",) + result.dtype.names[1:]))
    for time in t:
        row = result[np.abs(result["time"] - time) < 1e-9][-1]
        print(",".join("%.15g" % cell for cell in (time,) + tuple(row)[1:]))


def check_services(path):
    description = fmpy.read_model_description(path)
    refs = {v.name: v.valueReference for v in description.modelVariables}
    folder = fmpy.extract(path, os.path.abspath("unpacked"))
    unit = fmpy.instantiate_fmu(folder, description, "CoSimulation")
    unknowns = [refs[name] for name in ("der(position)", "der(speed)", "position", "load")]
    knowns = [refs[name] for name in ("force", "position", "speed")]

    def start(time):
        unit.setupExperiment(startTime=time)
        unit.enterInitializationMode()
        unit.exitInitializationMode()
        unit.doStep(time, 1.5)
        return unit.getReal(unknowns)

    def at(point):
        unit.setReal(knowns, list(point))
        return np.array(unit.getReal(unknowns))

    first = start(0)
    saved = unit.serializeFMUstate(unit.getFMUstate())
    unit.doStep(1.5, 0.5)
    later = unit.getReal(unknowns)
    unit.setFMUstate(unit.deSerializeFMUstate(saved))
    assert unit.getReal(unknowns) == first != later
    unit.doStep(1.5, 0.5)
    assert unit.getReal(unknowns) == later

    point, direction = np.array([0.3, 0.2, -0.7]), np.array([1, -2, 0.5])
    difference = (at(point + 1e-6 * direction) - at(point - 1e-6 * direction)) / 2e-6
    at(point)
    slopes = unit.getDirectionalDerivative(unknowns, knowns, list(direction))
    assert np.allclose(slopes, difference, rtol=1e-7, atol=0), (slopes, difference)

    unit.reset()
    assert np.allclose(start(100), first, rtol=1e-6), "t counts from the experiment's start"

    # A cubic given by its derivatives must act as the same cubic in many held pieces.
    saved, force = unit.getFMUstate(), refs["force"]
    for k in range(2000):
        s = (k + 0.5) / 2000
        unit.setReal([force], [0.1 + 0.5 * s - s**2 + 0.5 * s**3])
        unit.doStep(101.5 + k / 2000, 1 / 2000)
    pieces = unit.getReal(knowns[1:])
    unit.setFMUstate(saved)
    unit.setReal([force], [0.1])
    unit.setRealInputDerivatives([force] * 3, [1, 2, 3], [0.5, -2, 3])
    unit.doStep(101.5, 1)
    assert np.allclose(unit.getReal(knowns[1:]), pieces, atol=1e-6)


if sys.argv[2] == "services":
    check_services(sys.argv[1])
else:
    run(*sys.argv[1:])

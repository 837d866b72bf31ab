# An electro-mechanical positioning system: make DATA=DIR
#
# A. Janot, M. Gautier and M. Brunot, "Data Set and Reference Models of EMPS", Workshop on Nonlinear
# System Identification Benchmarks, Eindhoven, 2019.
#
# Get the data from nonlinearbenchmark.org. DIR holds train.csv (DATA_EMPS.mat) and test.csv
# (DATA_EMPS_PULSES.mat), or the same as .csv.gz, with the columns t, u (vir) and y (qm), and a row
# every millisecond.
GREYPIPE ?= ../..

NAME = emps
TESTS = test
WINDOW = 20
UNIT = mm
PER_UNIT = 1000

include $(GREYPIPE)/examples/benchmark.mk

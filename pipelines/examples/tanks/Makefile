# Cascaded tanks with overflow: make DATA=DIR
#
# M. Schoukens, P. Mattsson, T. Wigren and J.P. Noel, "Cascaded tanks benchmark combining soft and
# hard nonlinearities", Workshop on Nonlinear System Identification Benchmarks, Brussels, 2016.
#
# Get the data from nonlinearbenchmark.org. DIR holds train.csv (uEst, yEst) and test.csv (uVal,
# yVal), or the same as .csv.gz, with the columns t,u,y and a row every 4 s.
GREYPIPE ?= ../..

NAME = tanks
TESTS = test
WINDOW = 50
UNIT = V
PER_UNIT = 1

include $(GREYPIPE)/examples/benchmark.mk

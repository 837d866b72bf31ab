# Silverbox, an electronic Duffing oscillator: make DATA=DIR
#
# T. Wigren and J. Schoukens, "Three free data sets for development and benchmarking in nonlinear
# system identification", European Control Conference, Zurich, 2013.
#
# Get SNLS80mV.mat from nonlinearbenchmark.org. DIR holds these parts of it as .csv or .csv.gz,
# with the columns t, u (V1) and y (V2), and 610.35 rows a second. Samples count from 0.
#
#     train                 40650 to 105711
#     test_multisine       105712 to 127399
#     test_arrow              100 to 40574
#     test_arrow_noextrap     100 to 32099
GREYPIPE ?= ../..

NAME = silverbox
TESTS = test_multisine test_arrow test_arrow_noextrap
WINDOW = 50
UNIT = mV
PER_UNIT = 1000

include $(GREYPIPE)/examples/benchmark.mk

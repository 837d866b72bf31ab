# The F-16 of Tiumentsev and Egorchev's book; see greypipe-tutorial(7).
#
#     make            three axes: design, record, train, and the errors of the five coefficients
#     make report     the same as a page
#     make signals    short period: doublets, random steps, multisines and designed inputs compared
#     make rounds     short period: widening the manoeuvres as the model gets better
#
# The plant's aerodynamics are polynomials. TABLES=DIR takes the wind-tunnel tables from DIR instead.
GREYPIPE ?= ../..

# The models are copied to OUT with the aerodynamics chosen, so that they load from there.
THEORY = $(OUT)/theory.model
PLANT = $(OUT)/plant.model
MODEL = $(OUT)/grey.model
SEED = 1
RUNS = 174
EXCITE = --runs $(RUNS) --duration 4 --dt 0.02 --hold 0.4 --seed $(SEED)
OPTIMIZE = --over alpha,beta,p,q,r,de,da,dr --margin 0.1 --iterations 150 --seed $(SEED)
SAMPLE = --seed $(SEED)
TRAIN = --seed $(SEED)
TEST = $(OUT)/validation.csv.gz
SEEDS = 10

.PHONY: coefficients signals rounds
coefficients:

include $(GREYPIPE)/greypipe.mk

ifeq ($(abspath $(OUT)),$(CURDIR))
$(error OUT must be another folder than this one)
endif
ifneq ($(TABLES),)
ifeq ($(wildcard $(TABLES)/cx.csv),)
$(error TABLES: no file $(abspath $(TABLES))/cx.csv)
endif
endif

MODELS = $(addprefix $(OUT)/,$(wildcard *.model))
INCLUDES = $(addprefix $(OUT)/,$(wildcard *.inc))
TABLE_COPIES = $(if $(TABLES),$(addprefix $(OUT)/tables/,$(notdir $(wildcard $(TABLES)/*.csv))))
copy_if_changed = @mkdir -p $(@D) && { cmp -s $1 $@ || cat $1 >$@; }

$(MODELS): $(OUT)/%: % | $(INCLUDES) $(TABLE_COPIES)
	$(call copy_if_changed,$<)
$(INCLUDES): $(OUT)/%: FORCE
	$(call copy_if_changed,$(or $(if $(TABLES),$(wildcard tables/$*)),$*))
$(TABLE_COPIES): $(OUT)/tables/%: FORCE
	$(call copy_if_changed,$(TABLES)/$*)

# Three axes. The validation record is free of noise and has the true coefficients.
COEFFICIENTS = Cy,Cz,Cl,Cm,Cn
validation_command = excite $(PLANT) --runs 64 --duration 4 --dt 0.02 --hold 0.2 --seed 1000 | \
	simulate $(PLANT) --with $(COEFFICIENTS)
coefficients_command = evaluate $(MODEL) -w $(WEIGHTS) $(TEST) --with $(COEFFICIENTS) | score $(TEST)
$(eval $(call step,validation.csv.gz,validation_command,$(PLANT_FILES)))
$(eval $(call step,coefficients.csv,coefficients_command,$(WEIGHTS) $(TEST)))

coefficients: $(OUT)/coefficients.csv
	@awk -F, 'BEGIN { printf "\n%-4s %10s %10s %6s\n", "", "RMS error", "the book", "ratio"; \
		book["Cy"] = 5.4257e-4; book["Cz"] = 9.2759e-4; book["Cl"] = 2.1496e-5; \
		book["Cm"] = 1.4952e-4; book["Cn"] = 1.3873e-5 } \
		$$1 in book { printf "%-4s %10.2e %10.2e %6.2f\n", $$1, $$3, book[$$1], $$3 / book[$$1] }' $<

# Short period. Every run starts from the trim.
SHORT = $(OUT)/short-theory.model $(OUT)/short-plant.model $(OUT)/short-grey.model
SHORT_FILES := $(foreach model,$(SHORT),$(call model_files,$(model)))
SHORT_TEST = $(OUT)/short-test.csv.gz
SHORT_RUNS = --runs 4 --duration 10 --dt 0.02 --hold 0.2
short_test_command = excite $(OUT)/short-plant.model --runs 8 --duration 10 --dt 0.02 --hold 0.3 \
	--seed 1000 | simulate $(OUT)/short-plant.model --with CL,Cm
signals_command = ./compare-signals $(SHORT) $(SHORT_TEST) $(SHORT_RUNS) --seeds $(SEEDS)
rounds_command = $(GREYPIPE)/rounds $(OUT)/short-theory.model $(OUT)/short-grey.model \
	--plant $(OUT)/short-plant.model $(SHORT_RUNS) --fixed-start --over alpha,q,de \
	--test $(SHORT_TEST) --with CL,Cm --folder $(OUT)/rounds --seed $(SEED) $(ROUNDS)
$(eval $(call step,short-test.csv.gz,short_test_command,$(SHORT_FILES)))
$(eval $(call step,signals.csv,signals_command,$(SHORT_FILES) $(SHORT_TEST) compare-signals))
$(eval $(call step,rounds.csv,rounds_command,$(SHORT_FILES) $(SHORT_TEST)))

signals rounds: %: $(OUT)/%.csv
	@awk -F, '{ for (i = 1; i <= NF; i++) printf (i > 1 ? " %11s" : "%-9s"), $$i; print "" }' $<

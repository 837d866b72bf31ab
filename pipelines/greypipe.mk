# Rules from a crude model to a scored one. Name your models and data, then include this file:
#
#     MODEL = grey.model
#     RECORDS = flight1.csv flight2.csv
#     TEST = flight3.csv
#     include /usr/local/share/greypipe/greypipe.mk
#
# The targets are plan, record, weights, score and report. See greypipe-pipelines(7).

GREYPIPE := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
GREYPIPE_BIN ?= $(abspath $(firstword $(wildcard $(GREYPIPE)/bin $(GREYPIPE)/../build/bin)))
export GREYPIPE GREYPIPE_BIN
export PATH := $(if $(GREYPIPE_BIN),$(GREYPIPE_BIN):)$(PATH)
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:
.PHONY: plan record weights score report FORCE

OUT ?= out
THEORY ?= $(MODEL)
PLAN ?= $(OUT)/plan.csv.gz
RECORDS ?= $(OUT)/record.csv.gz
TEST ?= $(if $(and $(PLANT),$(EXCITE)),$(OUT)/test.csv.gz)
TEST_EXCITE ?= $(EXCITE) --seed 1000
WEIGHTS = $(OUT)/weights.csv.gz

quote = '$(subst ','\'',$1)'

# $(call needed,VARIABLE): its value. Only a recipe that runs without it is an error.
needed = $(or $($1),$(if $@,$(error set $1 first; see greypipe-pipelines(7))))

# $(call model_files,MODEL): the model with its includes and tables, as prerequisites. A model that
# does not load is never up to date, so that the recipe runs and says why.
model_files = $(if $1,$1 $(shell set -o pipefail; PATH=$(call quote,$(PATH)) \
	sample $1 --list-files 2>/dev/null | sed 's/[ :]/\\&/g' || echo FORCE))

# $(eval $(call step,FILE,VARIABLE,PREREQUISITES)): makes $(OUT)/FILE with the command in VARIABLE,
# which must take -o. A note of the command lies beside it, so that new options count as a change.
define step
$(OUT)/$1: $3 $(OUT)/.$1.command
	$$($2) -o $$@
$(OUT)/.$1.command:
	@mkdir -p $$(@D) && printf '%s\n' $$(call quote,$$(strip $$($2))) >$$@
ifneq ($$(strip $$(file <$(OUT)/.$1.command)),$$(strip $$($2)))
$(OUT)/.$1.command: FORCE
endif
endef

plan_command = excite $(call needed,THEORY) $(call needed,EXCITE) | optimize $(THEORY) $(OPTIMIZE)
record_command = simulate $(call needed,PLANT) $(PLAN) | sample $(PLANT) --noise $(SAMPLE)
test_command = excite $(PLANT) $(TEST_EXCITE) | simulate $(call needed,PLANT)
weights_command = train $(call needed,MODEL) $(RECORDS) $(READ) $(TRAIN)
prediction_command = simulate $(MODEL) -w $(WEIGHTS) $(call needed,TEST) $(READ) $(SIMULATE)
# Unless it merges them, score takes one reference.
reference = $(if $(filter --merge,$(READ)),$(TEST),$(if $(word 2,$(TEST)),<(cat $(TEST)),$(TEST)))
score_command = score $(reference) $(READ) $(SCORE) <$(OUT)/prediction.csv.gz
report_command = report $(MODEL) -w $(WEIGHTS) $(RECORDS) $(TEST:%=--test %) $(READ) $(REPORT)

score: $(OUT)/score.csv
	@cat $<
plan: $(PLAN)
record: $(RECORDS)
weights: $(WEIGHTS)
report: $(OUT)/report.html

THEORY_FILES := $(call model_files,$(THEORY))
PLANT_FILES := $(call model_files,$(PLANT))
MODEL_FILES := $(call model_files,$(MODEL))

$(eval $(call step,plan.csv.gz,plan_command,$(THEORY_FILES)))
$(eval $(call step,record.csv.gz,record_command,$(if $(PLANT),$(PLANT_FILES) $(PLAN))))
$(eval $(call step,test.csv.gz,test_command,$(PLANT_FILES)))
$(eval $(call step,weights.csv.gz,weights_command,$(MODEL_FILES) $(RECORDS)))
$(eval $(call step,prediction.csv.gz,prediction_command,$(WEIGHTS) $(TEST)))
$(eval $(call step,score.csv,score_command,$(OUT)/prediction.csv.gz $(TEST)))
$(eval $(call step,report.html,report_command,$(WEIGHTS) $(TEST)))

# The whole method on a driven pendulum whose stiffness and friction are unknown. theory.model is
# the crude model, plant.model stands in for the real rig, and grey.model is trained.
GREYPIPE ?= ../..

THEORY = theory.model
PLANT = plant.model
MODEL = grey.model
EXCITE = --runs 8 --duration 10 --dt 0.05 --hold 0.25
OPTIMIZE = --quiet
TRAIN = --quiet
REPORT = --quiet

.PHONY: demo
demo:

include $(GREYPIPE)/greypipe.mk

coverage = sample $(THEORY) --points --every 5 | entropy --gap --quiet
random_command = excite $(THEORY) $(EXCITE) | simulate $(THEORY) --quiet | $(coverage)
designed_command = simulate $(THEORY) $(PLAN) --quiet | $(coverage)
crude_command = simulate $(THEORY) $(TEST) --quiet | score $(TEST)

$(eval $(call step,random.csv,random_command,$(THEORY_FILES)))
$(eval $(call step,designed.csv,designed_command,$(PLAN)))
$(eval $(call step,crude.csv,crude_command,$(THEORY_FILES) $(TEST)))

demo: $(addprefix $(OUT)/,random.csv designed.csv crude.csv score.csv report.html)
	@printf '\n%-28s %10s %10s\n' 'Coverage of the plan' entropy gap
	@awk -F, 'FNR == 2 { printf "  %-26s %10.3f %10.3f\n", plan, $$4, $$5 }' \
		plan='random steps' $(OUT)/random.csv plan=designed $(OUT)/designed.csv
	@printf '\n%-28s %10s %10s\n' 'Error on held-out runs (RMS)' angle rate
	@awk -F, '$$1 == "angle" { angle = $$3 } \
		$$1 == "rate" { printf "  %-26s %10.4f %10.4f\n", model, angle, $$3 }' \
		model='crude model' $(OUT)/crude.csv model='trained model' $(OUT)/score.csv
	@printf '\nThe report is %s\n' $(OUT)/report.html

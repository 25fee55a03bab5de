/* Proves the conversion between two types, and walks its Program. */

#include <relayout/relayout.h>

#include <stdio.h>

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  relayout_option options[] = {
      {"source", argv[1]}, {"destination", argv[2]}, {"target", "sm_90"}};
  relayout_result *proof = relayout_call("prove", options, 3);
  relayout_status status = relayout_status_of(proof);
  if (status == RELAYOUT_OK)
    printf("proved, %g cycles\n", relayout_number(proof, "cycles"));
  else
    fprintf(stderr, "%s\n", relayout_json(proof));

  relayout_option text = {"program", relayout_text(proof, "program")};
  relayout_result *program = relayout_call("parse_program", &text, 1);
  for (size_t i = 0; i < relayout_count(program, "instructions"); ++i) {
    char path[64];
    snprintf(path, sizeof path, "instructions.%zu.op", i);
    puts(relayout_text(program, path));
  }
  relayout_free(program);
  relayout_free(proof);
  return status;
}

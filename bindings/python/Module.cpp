// relayout._core. The package in python/ gives it types and names.

#include "relayout/bindings/service/Service.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace relayout;

static std::pair<bool, std::string>
answerForPython(const std::string &operation,
                const std::vector<std::pair<std::string, std::string>> &given) {
  SmallVector<service::Option> options;
  for (const auto &[name, value] : given)
    options.push_back({name, value});
  service::Answer answer = service::answer(operation, options);
  return {answer.status != Judgement::Status::Invalid, std::move(answer.json)};
}

// NOLINTNEXTLINE(performance-unnecessary-value-param,misc-use-anonymous-namespace)
NB_MODULE(_core, module) {
  module.attr("version") = service::version();
  module.def("answer", answerForPython,
             nanobind::call_guard<nanobind::gil_scoped_release>());
}

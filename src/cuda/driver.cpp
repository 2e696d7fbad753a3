#include "cuda/driver.hpp"

#include "cuda/table.hpp"
#include "dispatch/api.hpp"
#include "loader/shared_object.hpp"
#include "loader/text.hpp"

namespace latebind::detail::cuda {
namespace {

using loader::Rejection;
using loader::Result;

constexpr dispatch::FunctionName function_names[] = {
#include "latebind/generated/cuda_function_names.inc"
};

constexpr int error_stub_library = 34;
constexpr int error_not_found = 500;

struct Unserved {
  template <size_t, class Code, class... Arguments>
  static Code call(Arguments...) {
    return error_not_found;
  }
};

using Driver = dispatch::TableBinding<Table>;

std::unique_ptr<Driver> make_binding() {
  return std::make_unique<Driver>(function_names, dispatch::table_of<Table, Unserved>());
}

constexpr const char* how_to_install =
    "install the NVIDIA driver (in a container, pass the GPU in)";

loader::Probed probe(const loader::SharedObject& object, const loader::Contents&,
                     const loader::Provider&, const loader::Catalog&) {
  auto driver = make_binding();
  driver->serve_natively(object);
  int version = 0;
  const int code = driver->table.cuDriverGetVersion(&version);
  if (code == error_stub_library) {
    return Rejection{Result::link_stub, "it is the CUDA Toolkit's link stub", how_to_install};
  }
  if (code != success) {
    return Rejection{Result::load_failed, concat("cuDriverGetVersion returns ", code),
                     how_to_install};
  }
  driver->version = concat(version / 1000, ".", version % 1000 / 10);
  return {std::move(driver)};
}

constexpr loader::Provider providers[] = {{.name = "nvidia", .sonames = "libcuda.so.1"}};
constexpr loader::Examiner examiner{.probe = probe};
constexpr loader::Catalog catalog{.name = "cuda",
                                  .title = "CUDA driver",
                                  .variable = "LATEBIND_CUDA",
                                  .default_selection = "auto",
                                  .how_to_install = how_to_install,
                                  .providers = providers,
                                  .required_symbols = "cuDriverGetVersion",
                                  .examiner = &examiner};

constinit dispatch::Api api({catalog, function_names, nullptr,
                             [](const loader::Catalog&) -> std::unique_ptr<dispatch::Binding> {
                               return make_binding();
                             }});

const Driver& driver() {
  const dispatch::Binding* binding = api.bind();
  if (binding == nullptr) throw std::bad_alloc();
  return static_cast<const Driver&>(*binding);
}

}  // namespace

const Table& driver_table() { return driver().table; }

loader::Objection check_driver_is_present() {
  const loader::Report& report = driver().report();
  const loader::Attempt& first = report.attempts.front();
  // Libraries ask for the driver by soname, and so get a stub that the process has already loaded.
  const bool is_stub_loaded =
      first.result == Result::link_stub && first.source == loader::already_loaded;
  if (report.usable && !is_stub_loaded) return std::nullopt;
  const std::string cause = first.path == catalog.default_selection
                                ? "libcuda.so.1 was not found"
                                : concat(first.path, ": ", first.reason);
  return Rejection{Result::no_driver, concat("there is no CUDA driver (", cause, ")"),
                   how_to_install};
}

loader::Objection check_driver_supports(std::string_view toolkit_version) {
  const loader::Report& report = driver().report();
  // Within a major version, a driver runs code from later toolkits too.
  const std::string_view major = toolkit_version.substr(0, toolkit_version.find('.'));
  if (!report.usable || !is_older(report.version, major)) return std::nullopt;
  return Rejection{Result::no_driver,
                   concat("it is built for CUDA ", toolkit_version, ", and the driver ",
                          report.path, " supports only CUDA ", report.version),
                   concat("update the driver, or install a build for CUDA ", report.version)};
}

}  // namespace latebind::detail::cuda

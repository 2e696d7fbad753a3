#pragma once

#include <string>
#include <vector>

#include "latebind/latebind.h"
#include "loader/report.hpp"

namespace latebind::detail::dispatch {

// A report, with the C structures that point into it.
class ReportView {
 public:
  ReportView() = default;
  ReportView(const ReportView&) = delete;
  ReportView& operator=(const ReportView&) = delete;

  void assign(loader::Report report);

  [[nodiscard]] const loader::Report& report() const { return report_; }
  [[nodiscard]] const latebind_report& c_report() const { return c_report_; }

 private:
  loader::Report report_;
  std::string summary_, text_;
  std::vector<latebind_attempt> attempts_;
  std::vector<const latebind_attempt*> attempt_pointers_;
  std::vector<latebind_detail> details_;
  latebind_report c_report_{};
};

}  // namespace latebind::detail::dispatch

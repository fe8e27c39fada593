// One worker's undefined values: where they begin, and what is said when they matter.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <set>

#include "check/definedness/tracked_objects.h"
#include "check/marks/flow.h"
#include "check/tally.h"

namespace wg::check {

class UndefinedFlow final : public Flow {
 public:
  // `hears_host` is the launch's: it has read memory in a way that waits for a running host.
  UndefinedFlow(const LaunchScene& launch, Origins& origins, TrackedObjects& objects,
                std::atomic<bool>& hears_host);

  Tally tally{launch_};
  std::set<std::shared_ptr<TrackedObject>> host_visible;  // Those that it has reached.
  bool has_read_host_visible = false;

 private:
  void on_use(Use use, Site site, engine::ThreadId thread, Origin origin) override;
  Object object_at(const Step& step, engine::Address address) override;
  Origin unwritten(const Step& step, Lane lane, engine::Address address) override;
  Origin unset(const engine::Frame& frame, const engine::Code::UnsetRow& row) override;
  Origin absent(Site site, engine::ThreadId reader, engine::LaneMask members,
                uint32_t source) override;
  Origin divided_by_zero(const Step& step, Lane lane) override;
  bool cancels(Site site) override;
  void on_service(const Step& step, std::string_view name, bool is_done) override;

  void on_result(const Step& step, const ir::Instruction& call, uint32_t size, bool is_block);
  // Several loads of one object that meet at one use have one finding.
  Origin first_with_cause(Site use, const Origins::Trail& trail);
  TrackedObject* find(engine::Address address);
  [[nodiscard]] Source global_source(const TrackedObject& tracked, engine::Address address) const;

  TrackedObjects& objects_;
  std::atomic<bool>& hears_host_;
  std::array<std::shared_ptr<TrackedObject>, 16> known_;
  uint32_t next_forgotten_ = 0;
  Memo<Origin> sources_;
  Memo<Origin> unset_;
  Memo<bool> cancels_;
  Memo<Origin> reported_;  // By use: the root of the origin, or None if it is not reported there.
  std::map<Site, std::vector<Origin>> roots_by_use_;
};

}  // namespace wg::check

add_executable(parse_only parse_only.cc)
target_link_libraries(parse_only PRIVATE wg_cli)

warpglass_pytest(docs)

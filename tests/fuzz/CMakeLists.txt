# The parsers under libFuzzer, or without it a replay of the inputs that are kept in seeds/.

add_executable(emfit_fuzz checkpoints.c data.c fuzz.c options.c)
target_include_directories(emfit_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/host/cli)
target_compile_definitions(emfit_fuzz PRIVATE _GNU_SOURCE)
target_link_libraries(emfit_fuzz PRIVATE emfit_cli emfit_alone emfit_static emfit_warnings)
target_link_options(emfit_fuzz PRIVATE LINKER:--wrap=fail)

if(EMFIT_FUZZ)
  target_compile_options(emfit_cli PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(emfit_host PRIVATE -fsanitize=fuzzer-no-link)
  target_link_options(emfit_fuzz PRIVATE -fsanitize=fuzzer)
  return()
endif()

target_sources(emfit_fuzz PRIVATE replay.c)
foreach(parser checkpoint matrix_market npy options parameters table)
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${parser}/*)
  add_test(NAME fuzz.${parser} COMMAND emfit_fuzz ${seeds})
  # The command frees nothing when it refuses its input, because it then exits.
  set_tests_properties(fuzz.${parser} PROPERTIES
    ENVIRONMENT "EMFIT_PARSER=${parser};ASAN_OPTIONS=detect_leaks=0")
endforeach()

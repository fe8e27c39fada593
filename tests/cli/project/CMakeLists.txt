# A user's project, for test_packages.py. Its programs come ready built, as GOOD and BAD.
cmake_minimum_required(VERSION 3.19)
project(Users NONE)
enable_testing()

add_test(NAME good COMMAND ${GOOD})

find_package(Warpglass 0.1 REQUIRED)
warpglass_check_tests(EXCLUDE "^host_" OPTIONS --print-limit 1)

add_test(NAME host_only COMMAND sh -c [[test -z "$LD_PRELOAD"]])
add_test(NAME arguments COMMAND sh -c [[test "$#/$1/$2/$3" = '3//a;b/${c} "d"']] sh "" "a;b" [[${c} "d"]])
add_subdirectory(nested)

# What `make install` puts beside the command, and the Debian package of it all.
include(GNUInstallDirs)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(staged ${CMAKE_BINARY_DIR}/packaging)

foreach(form manual bash zsh)
  add_custom_command(OUTPUT ${staged}/${form} VERBATIM
    COMMAND ${packaging}/describe-command ${form} $<TARGET_FILE:stretto> > ${staged}/${form}
    DEPENDS stretto ${packaging}/describe-command ${packaging}/manual-end.1)
endforeach()
add_custom_command(OUTPUT ${staged}/manual.gz COMMAND gzip -9nkf ${staged}/manual DEPENDS ${staged}/manual)
# Builds all that is installed, and no test.
add_custom_target(installed DEPENDS stretto libstretto ${staged}/manual.gz ${staged}/bash ${staged}/zsh)

file(READ ${packaging}/systemd/shared.in STRETTO_SERVICE)
string(STRIP "${STRETTO_SERVICE}" STRETTO_SERVICE)
foreach(unit stretto.service stretto-worker.service)
  configure_file(${packaging}/systemd/${unit}.in ${staged}/${unit} @ONLY)
  install(FILES ${staged}/${unit} DESTINATION lib/systemd/system)
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${packaging}/systemd/shared.in)

install(FILES ${packaging}/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME stretto.conf)
install(FILES ${staged}/manual.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME stretto.1.gz)
install(FILES ${staged}/bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME stretto)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# Debian's zsh has one folder for packages, and another for everyone else.
install(FILES ${staged}/zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _stretto COMPONENT prefix)
install(FILES LICENSE TYPE DOC COMPONENT prefix)
set(debian_only COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES ${staged}/zsh DESTINATION share/zsh/vendor-completions RENAME _stretto ${debian_only})
install(FILES ${packaging}/debian/copyright TYPE DOC ${debian_only})
install(FILES ${packaging}/debian/config.properties DESTINATION /etc/stretto ${debian_only})
install(FILES ${packaging}/debian/logrotate DESTINATION /etc/logrotate.d RENAME stretto ${debian_only})

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL Unspecified library debian)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The Stretto project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "distributed SQL engine that speaks Trino's dialect and protocol")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Stretto queries Parquet, ORC, CSV and JSON files, Hive and Iceberg tables,
and other databases. One program runs as a command, a server or a cluster.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see the libraries that library_load() opens. tools/check-install looks for each.
set(loaded_on_first_use "libcurl3-gnutls, libedit2, libmariadb3, libpq5")
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "${loaded_on_first_use}, ca-certificates, tzdata, systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "less, logrotate")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${packaging}/debian/)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

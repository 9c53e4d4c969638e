/* The command line and the shortcuts. Each run is a process of its own, with one window. */
#pragma once

#include <adwaita.h>

#define SUT_TYPE_APPLICATION (sut_application_get_type ())
G_DECLARE_FINAL_TYPE (SutApplication, sut_application, SUT, APPLICATION, AdwApplication)

SutApplication *sut_application_new (void);

#include "config.h"

#include "app/sut-banner.h"
#include "app/sut-message.h"

struct _SutBanner
{
  AdwBin parent_instance;

  GtkRevealer *revealer;
  GtkLabel *label;
  GtkButton *button;
  GtkWidget *close_button;
};

G_DEFINE_FINAL_TYPE (SutBanner, sut_banner, ADW_TYPE_BIN)

enum
{
  PROP_TEXT = 1,
  PROP_BUTTON_LABEL,
  PROP_CLOSABLE,
};

static guint clicked_signal;

void
sut_banner_set_text (SutBanner *self, const char *text)
{
  sut_label_set_message (self->label, text);
}

void
sut_banner_set_revealed (SutBanner *self, gboolean revealed)
{
  gtk_revealer_set_reveal_child (self->revealer, revealed);
}

static void
button_clicked_cb (SutBanner *self)
{
  g_signal_emit (self, clicked_signal, 0);
}

static void
close_clicked_cb (SutBanner *self)
{
  sut_banner_set_revealed (self, FALSE);
}

static void
sut_banner_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SutBanner *self = SUT_BANNER (object);

  if (id == PROP_TEXT)
    sut_banner_set_text (self, g_value_get_string (value));
  else if (id == PROP_BUTTON_LABEL)
    gtk_button_set_label (self->button, g_value_get_string (value));
  else
    gtk_widget_set_visible (self->close_button, g_value_get_boolean (value));
}

static void
sut_banner_class_init (SutBannerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  const GParamFlags flags = G_PARAM_WRITABLE | G_PARAM_STATIC_STRINGS;

  object_class->set_property = sut_banner_set_property;
  g_object_class_install_property (object_class, PROP_TEXT,
                                   g_param_spec_string ("text", NULL, NULL, "", flags));
  g_object_class_install_property (object_class, PROP_BUTTON_LABEL,
                                   g_param_spec_string ("button-label", NULL, NULL, "", flags));
  g_object_class_install_property (object_class, PROP_CLOSABLE,
                                   g_param_spec_boolean ("closable", NULL, NULL, FALSE, flags));
  clicked_signal =
      g_signal_new ("clicked", SUT_TYPE_BANNER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-banner.ui");
  gtk_widget_class_bind_template_child (widget_class, SutBanner, revealer);
  gtk_widget_class_bind_template_child (widget_class, SutBanner, label);
  gtk_widget_class_bind_template_child (widget_class, SutBanner, button);
  gtk_widget_class_bind_template_child (widget_class, SutBanner, close_button);
  gtk_widget_class_bind_template_callback (widget_class, button_clicked_cb);
  gtk_widget_class_bind_template_callback (widget_class, close_clicked_cb);
}

static void
sut_banner_init (SutBanner *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

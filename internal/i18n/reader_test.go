package i18n

import (
	"testing"
	"time"

	"github.com/shopspring/decimal"
)

func TestNumbersAreInTheReadersFormat(t *testing.T) {
	amount := decimal.RequireFromString("1234567.5")
	for accepted, want := range map[string]string{
		"": "$1,234,567.50", "de-DE,en;q=0.5": "$1.234.567,50", "en-IN": "US$12,34,567.50", "zh-CN": "US$1,234,567.50",
		"en-CA": "US$1,234,567.50", "ar-EG": "US$1,234,567.50", "*": "US$1,234,567.50", ";\x00": "$1,234,567.50",
	} {
		if got := English.WithNumbersOf(accepted).Money(amount, "USD"); got != want {
			t.Errorf("%q gives %s, want %s", accepted, got, want)
		}
	}
	if got := English.WithNumbersOf("de").N("%d day", "%d days", 1200); got != "1.200 days" {
		t.Errorf("a count reads %q", got)
	}
}

func TestEveryPrintedTimeCanBeReadBackByAnyone(t *testing.T) {
	at := time.Date(2027, 7, 4, 23, 8, 9, 0, time.UTC)
	for name, offset := range map[string]string{
		"UTC": "UTC", "Europe/Berlin": "UTC+2", "Asia/Kolkata": "UTC+5:30", "America/St_Johns": "UTC-2:30",
	} {
		zone, _ := FindZone(name)
		for _, language := range Locales {
			l := language.In(zone)
			got, isDate, err := English.ParseTime(l.Time(at))
			if l.Offset(at) != offset || !got.Equal(at) || isDate || err != nil {
				t.Errorf("%q is read as %s (%v)", l.Time(at), got, err)
			}
			day, isDate, err := l.ParseTime(l.Date(at))
			if since := at.Sub(day); since < 0 || since >= 24*time.Hour || day.Hour() != 0 || !isDate || err != nil {
				t.Errorf("%q is read as %s (%v)", l.Date(at), day, err)
			}
		}
	}
}

func TestOnlyAZonesOwnNameFindsIt(t *testing.T) {
	for _, name := range []string{"", "Local", "../UTC", "Europe//Berlin", "Mars/Olympus", "/etc/localtime"} {
		if zone, found := FindZone(name); found || zone != time.UTC {
			t.Errorf("%q finds %s", name, zone)
		}
	}
}

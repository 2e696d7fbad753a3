# Reads each API's manifest.ini into manifests[api][section][key], a list of words.

apis = []
foreach line : fs.read(source_root / 'meson_options.txt').split('\n')
  name = line.startswith('option(') ? line.split('\'')[1] : '.'
  apis += fs.exists(name / 'manifest.ini') ? name : []
endforeach

manifests = {}
foreach api : apis + 'cuda'
  manifest = {}
  foreach line : fs.read(api / 'manifest.ini').split('\n')
    if line.startswith('[')
      section = line.strip('[]')
      manifest += {section: {}}
    elif line != '' and not line.startswith('#')
      is_continued = line.startswith(' ')
      key = is_continued ? key : line.split('=')[0].strip()
      words = is_continued ? manifest[section][key] + line.split() : line.replace(key + ' =', '').split()
      manifest += {section: manifest[section] + {key: words}}
    endif
  endforeach
  manifests += {api: manifest}
endforeach

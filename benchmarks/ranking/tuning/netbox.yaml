# Model-written and model-labelled. The ranking was tuned on the files of this folder.
spec: netbox/openapi.yaml
requests:
  Which switches are at the Oslo site?: [dcim_devices_list]
  Give me the next free IP in prefix 31.: [ipam_prefixes_available_ips_list, ipam_prefixes_available_ips_create]
  Who is using 10.0.4.17?: [ipam_ip_addresses_list]
  Mark device 88 as decommissioning.: [dcim_devices_partial_update, dcim_devices_update]
  Add a VLAN for the guest network.: [ipam_vlans_create]
  How full is rack 12?: [dcim_racks_retrieve, dcim_racks_elevation_retrieve]
  What is port 5 of that switch cabled to?: [dcim_interfaces_trace_retrieve, dcim_interfaces_list, dcim_cables_list]
  We are opening an office in Lyon, register the site.: [dcim_sites_create]
  Which circuits do we buy from Telia?: [circuits_circuits_list]
  What VMs run on the staging cluster?: [virtualization_virtual_machines_list]
  Release IP address 904.: [ipam_ip_addresses_destroy]
  Move device 17 to rack 4.: [dcim_devices_partial_update, dcim_devices_update]
